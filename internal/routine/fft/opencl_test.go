//go:build opencl

package fft_test

import (
	"strings"
	"testing"

	"github.com/gpuarray/gpuarray/backend"
	"github.com/gpuarray/gpuarray/backend/opencl"
	nt "github.com/gpuarray/gpuarray/internal/numtest"
)

// A modest device has the smallest groups that the kernels allow for, and no float64.
type modest struct {
	backend.Device
	backend.Compiler
}

func (m modest) Info() backend.Info {
	info := m.Device.Info()
	info.MaxGroup, info.MaxShared, info.Float64, info.Storages = 64, 32<<10, false, nil
	return info
}

func (m modest) Compile(source string) (backend.Module, error) {
	return m.Compiler.Compile(strings.ReplaceAll(source, "#ifdef cl_khr_fp64", "#define double no_float64\n#if 0"))
}

func TestAModestDeviceAgreesWithNumPy(t *testing.T) {
	t.Parallel()
	(&nt.Case{T: t}).Run("opencl", func(c *nt.Case) {
		b, err := opencl.OpenBest()
		c.OK(err)
		c.Dev = open(c, modest{b, b.(backend.Compiler)})
		checkComplex[complex64](c, problem{[]int{3, 2, 4096}, nil})
		checkReal[complex64, float32](c, problem{[]int{77, 1018}, nil})
	})
}
