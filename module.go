package gpuarray

import (
	"regexp"

	"github.com/gpuarray/gpuarray/internal/engine"
	"github.com/gpuarray/gpuarray/internal/errs"
)

const maxNameBytes = 1024

// A name is qualified, and may end in template arguments that are types or numbers.
var qualifiedName = regexp.MustCompile(`^(::)?[A-Za-z_][\w$]*(::[A-Za-z_]\w*)*(<[\w:<>,* -]*>)?$`)

// A Module is compiled kernels and their symbols. Those keep it alive, and it is released when nothing reaches it.
type Module engine.Module

// Compile builds at most 16 MiB of source. If the compiler refuses it, the error has the compiler's log, with the
// source's own line numbers. On cpu and strict, which run no C, it gives [ErrUnsupported].
func (d *Device) Compile(src Source) (*Module, error) {
	core, err := d.core()
	if err != nil {
		return nil, errs.In("Compile", err)
	}
	text, image, err := src.form(core.Info().Language)
	if err != nil {
		return nil, errs.In("Compile", err)
	}
	m, err := core.Load(text, image)
	return (*Module)(m), errs.In("Compile", err)
}

// core also checks the name that is to be looked up, since that may be put to the compiler.
func (m *Module) core(name string) (*engine.Module, error) {
	core := (*engine.Module)(m)
	if core.Device() == nil {
		return nil, errs.Zero("module")
	}
	if len(name) > maxNameBytes || !qualifiedName.MatchString(name) || !nests(name) {
		return nil, errs.New(ErrSignature, "%.*q is not a name in C", maxNameBytes, name)
	}
	return core, nil
}

// nests reports whether a name's first angle bracket, if any, is closed by its last byte. Otherwise it is an expression.
func nests(name string) bool {
	depth := 0
	for i, c := range name {
		switch c {
		case '<':
			depth++
		case '>':
			if depth--; depth == 0 {
				return i == len(name)-1
			}
		}
	}
	return depth == 0
}

// Close releases the module, for which it may wait for the device's queued work. Later uses of its kernels and
// symbols give [ErrClosed]. While a symbol is mapped it returns [ErrMapped], and the last unmap ends the module.
// Closing twice does nothing.
func (m *Module) Close() error {
	core := (*engine.Module)(m)
	if core.Device() == nil {
		return errs.In("Close", errs.Zero("module"))
	}
	return errs.In("Close", core.Close())
}
