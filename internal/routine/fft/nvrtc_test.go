//go:build nvrtc

package fft_test

import (
	"fmt"
	"sync"
	"testing"

	"github.com/gpuarray/gpuarray/backend"
	"github.com/gpuarray/gpuarray/internal/dtype"
	"github.com/gpuarray/gpuarray/internal/gpucode"
	"github.com/gpuarray/gpuarray/internal/graph"
	"github.com/gpuarray/gpuarray/internal/layout"
	"github.com/gpuarray/gpuarray/internal/nvrtc"
	"github.com/gpuarray/gpuarray/internal/plan"
	"github.com/gpuarray/gpuarray/internal/routine/fft"
)

// A store stands for memory that no test touches.
type store struct{ _ byte }

func (*store) Device() graph.Device { return nil }
func (*store) Aligned() bool        { return true }

func window(t dtype.Type, shape ...int) *graph.Node {
	return graph.NewWindow(new(store), t, layout.Packed(shape))
}

var (
	hopper   = backend.Info{Language: backend.CUDA, Units: 132, MaxGroup: 1024, MaxShared: 227 << 10, MaxArgumentBytes: 4096, MaxAlloc: 1 << 40}
	compiled sync.Map
)

func compiles(t *testing.T, x *graph.Node) {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	compiler, err := nvrtc.Find(90, 99000)
	must(err)
	var request plan.Request
	must(request.Read([]plan.Assignment{{Dst: window(x.Type, x.Shape...), Src: x}}))
	target := gpucode.NewTarget(hopper, false)
	built, err := plan.Build(&request, target, plan.Device{Info: hopper})
	must(err)
	for _, k := range built.Kernels {
		code, err := target.Generate(k)
		must(err)
		if _, known := compiled.LoadOrStore(code.Source, nil); !known {
			_, err = compiler.Compile(code.Source)
			must(err)
		}
	}
}

func TestFFTsCompileAsCUDA(t *testing.T) {
	for _, elem := range []dtype.Type{dtype.Complex64, dtype.Complex128} {
		t.Run(fmt.Sprint(elem), func(t *testing.T) {
			t.Parallel()
			for n := 16; n <= 4096; n *= 2 {
				compiles(t, fft.Forward("FFT", window(elem, n), nil))
			}
			for _, shape := range [][]int{{3, 17}, {3, 12}, {1 << 27, 34}} {
				half := fft.RealForward("RFFT", elem, window(elem.Part(), shape...), []int{1})
				compiles(t, fft.RealInverse("IRFFT", half, shape[1], []int{1}))
			}
		})
	}
}
