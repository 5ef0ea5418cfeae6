//go:build (linux || darwin) && (amd64 || arm64)

package dl

import "github.com/ebitengine/purego"

func load(name string) (uintptr, error) {
	return purego.Dlopen(name, purego.RTLD_NOW|purego.RTLD_LOCAL)
}

func lookup(handle uintptr, name string) uintptr {
	address, _ := purego.Dlsym(handle, name) // 0 stands for missing
	return address
}

func call(address uintptr, args []uintptr) uintptr {
	result, _, _ := purego.SyscallN(address, args...)
	return result
}

func register[F any](f *F, address uintptr) { purego.RegisterFunc(f, address) }
