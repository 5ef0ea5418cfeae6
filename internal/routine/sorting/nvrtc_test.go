//go:build nvrtc

package sorting_test

import (
	"testing"

	"github.com/gpuarray/gpuarray/backend"
	"github.com/gpuarray/gpuarray/internal/dtype"
	"github.com/gpuarray/gpuarray/internal/gpucode"
	"github.com/gpuarray/gpuarray/internal/graph"
	"github.com/gpuarray/gpuarray/internal/kernelbench"
	"github.com/gpuarray/gpuarray/internal/layout"
	"github.com/gpuarray/gpuarray/internal/nvrtc"
	"github.com/gpuarray/gpuarray/internal/plan"
	"github.com/gpuarray/gpuarray/internal/routine/sorting"
)

// A store stands for memory that no test touches.
type store struct{ _ byte }

func (*store) Device() graph.Device { return nil }
func (*store) Aligned() bool        { return true }

func window(t dtype.Type, shape ...int) *graph.Node {
	return graph.NewWindow(new(store), t, layout.Packed(shape))
}

func TestSortsCompileAsCUDA(t *testing.T) {
	info := backend.Info{Language: backend.CUDA, GPU: true, Units: 132, MaxGroup: 1024, MaxShared: 227 << 10, MaxArgumentBytes: 4096}
	compiler, target := kernelbench.Must(nvrtc.Find(90, 99000))(t), gpucode.NewTarget(info, false)
	for _, elem := range []dtype.Type{dtype.Int8, dtype.Float16, dtype.Float32, dtype.Float64} {
		t.Run(elem.String(), func(t *testing.T) {
			t.Parallel()
			_, top := sorting.TopK("TopK", window(elem, 1024, 1<<18), 10, 1)
			sources := []*graph.Node{top, sorting.Search("SearchSorted", window(elem, 100), window(elem, 100), sorting.Left)}
			for _, length := range []int{10, 1000, 1 << 26, 1 << 33} {
				x := window(elem, length)
				sources = append(sources, sorting.Sort("Sort", x, 0, sorting.Ascending), sorting.ArgSort("ArgSort", x, 0, sorting.Ascending))
			}
			var (
				assignments []plan.Assignment
				request     plan.Request
			)
			for _, src := range sources {
				assignments = append(assignments, plan.Assignment{Dst: window(src.Type, src.Shape...), Src: src})
			}
			if err := request.Read(assignments); err != nil {
				t.Fatal(err)
			}
			seen := map[string]bool{}
			for _, k := range kernelbench.Must(plan.Build(&request, target, plan.Device{Info: info}))(t).Kernels {
				source := kernelbench.Must(target.Generate(k))(t).Source
				if seen[source] {
					continue
				}
				seen[source] = true
				if _, err := compiler.Compile(source); err != nil {
					t.Fatalf("%v\n%s", err, source)
				}
			}
		})
	}
}
