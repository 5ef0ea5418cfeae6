//go:build amd64 || arm64

package dl

import (
	"fmt"
	"path/filepath"
	"syscall"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/windows"
)

// load never searches the working directory, where anybody may have left a library.
func load(name string) (uintptr, error) {
	flags := uintptr(windows.LOAD_LIBRARY_SEARCH_DEFAULT_DIRS)
	if filepath.IsAbs(name) {
		flags |= windows.LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR
	}
	handle, err := windows.LoadLibraryEx(name, 0, flags)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", name, err)
	}
	return uintptr(handle), nil
}

func lookup(handle uintptr, name string) uintptr {
	address, _ := windows.GetProcAddress(windows.Handle(handle), name) // 0 stands for missing
	return address
}

func file(handle, _ uintptr) string {
	path := make([]uint16, windows.MAX_LONG_PATH)
	n, _ := windows.GetModuleFileName(windows.Handle(handle), &path[0], uint32(len(path))) // 0 if it fails
	return windows.UTF16ToString(path[:n])
}

func call(address uintptr, args []uintptr) uintptr {
	result, _, _ := syscall.SyscallN(address, args...)
	return result
}

func register[F any](f *F, address uintptr) { purego.RegisterFunc(f, address) }
