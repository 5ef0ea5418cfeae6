package sorting

import "github.com/gpuarray/gpuarray/internal/graph"

// ArgSortAsIfHuge sorts a vector as one of more than 2³² elements is sorted.
func ArgSortAsIfHuge(x *graph.Node) *graph.Node {
	return sorter{positions: true, wide: true}.along("ArgSort", x, 0)
}
