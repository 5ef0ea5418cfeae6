package nvrtc

import (
	"os"

	"github.com/gpuarray/gpuarray/internal/survey"
	"github.com/gpuarray/gpuarray/internal/toolkit"
)

// Survey tells how Find fares. With an sm of 0, for no GPU, any NVRTC will do.
func Survey(sm, driver int) *survey.Part {
	p := &survey.Part{Name: "NVRTC", Sought: names(), Where: toolkit.Where}
	if name := os.Getenv(Variable); name != "" {
		p.Sought, p.Where = []string{name}, "no other place, since "+Variable+" is set"
	}
	for _, name := range candidates() {
		lib, err := load(name)
		if err == nil && sm != 0 {
			err = tryOut(lib, sm, driver)
		}
		if err == nil {
			p.Works, p.File, p.Version, p.Problems = true, lib.file, Dotted(lib.version), nil
			break
		}
		p.Tried(name, err)
	}
	return p
}

// tryOut goes as far as compiling, which is when NVRTC misses its companion library.
func tryOut(lib *library, sm, driver int) (err error) {
	c := &Compiler{lib: lib}
	if c.arch, c.ptx, err = target(lib.version, lib.archs, sm, driver); err == nil {
		_, err = c.Compile(emptyKernel)
	}
	return err
}
