// Package nvrtc finds and calls NVIDIA's run-time compiler. It needs no GPU.
package nvrtc

import (
	"fmt"
	"path/filepath"
	"runtime"
	"unsafe"

	"github.com/gpuarray/gpuarray/backend"
	"github.com/gpuarray/gpuarray/internal/dl"
)

type library struct {
	version int // as the driver counts: 13000
	archs   []int

	errorString, create, destroy, compile dl.Proc
	addName, loweredName                  dl.Proc
	log, ptx, cubin                       output
}

// An output is the two calls that fetch something from a compiled program.
type output struct{ size, get dl.Proc }

func load(name string) (*library, error) {
	so, err := dl.Open(name)
	if err != nil {
		return nil, err
	}
	l := &library{cubin: output{so.Find("nvrtcGetCUBINSize"), so.Find("nvrtcGetCUBIN")}}
	var version dl.Proc
	err = so.Bind(map[string]*dl.Proc{
		"nvrtcVersion": &version, "nvrtcGetErrorString": &l.errorString,
		"nvrtcCreateProgram": &l.create, "nvrtcDestroyProgram": &l.destroy, "nvrtcCompileProgram": &l.compile,
		"nvrtcAddNameExpression": &l.addName, "nvrtcGetLoweredName": &l.loweredName,
		"nvrtcGetProgramLogSize": &l.log.size, "nvrtcGetProgramLog": &l.log.get,
		"nvrtcGetPTXSize": &l.ptx.size, "nvrtcGetPTX": &l.ptx.get,
	})
	if err != nil {
		return nil, err
	}
	var major, minor, count int32
	if err := l.call(version, uintptr(unsafe.Pointer(&major)), uintptr(unsafe.Pointer(&minor))); err != nil {
		return nil, err
	}
	l.version = int(major*1000 + minor*10)

	if p := so.Find("nvrtcGetNumSupportedArchs"); !p.Missing() && l.call(p, uintptr(unsafe.Pointer(&count))) == nil {
		archs := make([]int32, count+1)
		if err := l.call(so.Find("nvrtcGetSupportedArchs"), uintptr(unsafe.Pointer(&archs[0]))); err != nil {
			return nil, err
		}
		for _, arch := range archs[:count] {
			l.archs = append(l.archs, int(arch))
		}
	}

	// NVRTC loads its companion by name, which fails outside the search path unless it is loaded already.
	if filepath.IsAbs(name) {
		companion := fmt.Sprintf("libnvrtc-builtins.so.%d.%d", major, minor)
		if runtime.GOOS == "windows" {
			companion = fmt.Sprintf("nvrtc-builtins64_%d%d.dll", major, minor)
		}
		_, _ = dl.Open(filepath.Join(filepath.Dir(name), companion)) // if it is missed, the compiler's log says so
	}
	return l, nil
}

//go:uintptrescapes
func (l *library) call(p dl.Proc, args ...uintptr) error {
	code := int32(p.Call(args...))
	if code == 0 {
		return nil
	}
	return &backend.Error{Call: p.Name, Code: int(code), Name: dl.StaticString(l.errorString.Call(uintptr(code)))}
}

func (l *library) fetch(o output, program uintptr) ([]byte, error) {
	var size uintptr
	if err := l.call(o.size, program, uintptr(unsafe.Pointer(&size))); err != nil {
		return nil, err
	}
	data := make([]byte, size+1)
	return data, l.call(o.get, program, uintptr(unsafe.Pointer(&data[0])))
}

// A Compiler compiles for one kind of GPU. It is safe for concurrent use.
type Compiler struct {
	lib  *library
	arch int
	ptx  bool
}

// Compile returns an image that the driver can load.
func (c *Compiler) Compile(source string) (image []byte, err error) {
	form := c.lib.cubin
	if c.ptx {
		form = c.lib.ptx
	}
	err = c.build(source, nil, c.ptx, func(program uintptr) error {
		image, err = c.lib.fetch(form, program)
		return err
	})
	return image, err
}

// Lower returns the names that an image of source has for expressions, each of which is the address of a kernel
// or a variable.
func (c *Compiler) Lower(source string, expressions ...string) (names []string, err error) {
	err = c.build(source, expressions, true, func(program uintptr) error {
		for _, e := range expressions {
			var name uintptr
			err := c.lib.call(c.lib.loweredName, program, uintptr(unsafe.Pointer(dl.CString(e))), uintptr(unsafe.Pointer(&name)))
			if err != nil {
				return err
			}
			names = append(names, dl.StaticString(name))
		}
		return nil
	})
	return names, err
}

// build compiles source, only as far as PTX if that is asked for, and calls use while the program lives.
func (c *Compiler) build(source string, expressions []string, ptx bool, use func(program uintptr) error) error {
	l := c.lib
	var program uintptr
	err := l.call(l.create, uintptr(unsafe.Pointer(&program)),
		uintptr(unsafe.Pointer(dl.CString(source))), uintptr(unsafe.Pointer(dl.CString("kernel.cu"))), 0, 0, 0)
	if err != nil {
		return err
	}
	defer func() { l.destroy.Call(uintptr(unsafe.Pointer(&program))) }()
	for _, e := range expressions {
		if err := l.call(l.addName, program, uintptr(unsafe.Pointer(dl.CString(e)))); err != nil {
			return err
		}
	}

	arch := fmt.Sprint("--gpu-architecture=sm_", c.arch)
	if ptx {
		arch = fmt.Sprint("--gpu-architecture=compute_", c.arch)
	}
	options := []*byte{dl.CString(arch)}
	if err := l.call(l.compile, program, uintptr(len(options)), uintptr(unsafe.Pointer(&options[0]))); err != nil {
		log, _ := l.fetch(l.log, program) // the first error is the one to report
		return fmt.Errorf("%w\n%s", err, dl.GoString(log))
	}
	return use(program)
}
