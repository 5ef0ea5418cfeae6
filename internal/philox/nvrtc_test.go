//go:build nvrtc

package philox_test

import (
	"testing"

	"github.com/gpuarray/gpuarray/backend"
	"github.com/gpuarray/gpuarray/internal/dtype"
	"github.com/gpuarray/gpuarray/internal/gpucode"
	"github.com/gpuarray/gpuarray/internal/graph"
	bench "github.com/gpuarray/gpuarray/internal/kernelbench"
	"github.com/gpuarray/gpuarray/internal/layout"
	"github.com/gpuarray/gpuarray/internal/nvrtc"
	"github.com/gpuarray/gpuarray/internal/op"
	"github.com/gpuarray/gpuarray/internal/plan"
)

// A store stands for memory that no test touches.
type store struct{ _ byte }

func (*store) Device() graph.Device { return nil }
func (*store) Aligned() bool        { return true }

func TestDrawsCompileAsCUDA(t *testing.T) {
	compiler := bench.Must(nvrtc.Find(90, 99000))(t)
	target := gpucode.NewTarget(backend.Info{Language: backend.CUDA, Units: 132, MaxGroup: 1024, MaxArgumentBytes: 4096}, false)
	draw := func(name string, elem dtype.Type, n int, span ...*graph.Node) *graph.Node {
		return graph.NewRandom(name, name, elem, 1, 2, []int{n}, span...)
	}
	for _, n := range []*graph.Node{
		draw("Uniform", dtype.Float32, 1<<20), draw("Uniform", dtype.Float64, 1001),
		draw("Normal", dtype.Float32, 1<<34), draw("Normal", dtype.Float64, 1<<20),
		draw("Below", dtype.Uint32, 1001, graph.Number(dtype.Uint32, 6)), draw("Below", dtype.Uint64, 64, graph.Number(dtype.Uint64, 6)),
		graph.NewReduce("Sum", op.LookupReduction("Sum", dtype.Float32), draw("Normal", dtype.Float32, 1<<20), nil),
	} {
		var request plan.Request
		if err := request.Read([]plan.Assignment{{Dst: graph.NewWindow(new(store), n.Type, layout.Packed(n.Shape)), Src: n}}); err != nil {
			t.Fatal(err)
		}
		for _, k := range bench.Must(plan.Build(&request, target, plan.Device{}))(t).Kernels {
			source := bench.Must(target.Generate(k))(t).Source
			if _, err := compiler.Compile(source); err != nil {
				t.Errorf("%v\n%s", err, source)
			}
		}
	}
}
