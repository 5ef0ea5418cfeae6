package sorting

import (
	"github.com/gpuarray/gpuarray/internal/dtype"
	"github.com/gpuarray/gpuarray/internal/graph"
)

// RunStarts returns the mask of those elements of a sorted vector that differ from the one before. NaNs are one run.
func RunStarts(name string, sorted *graph.Node) *graph.Node {
	o, n := operation(name), sorted.Size()
	at := graph.NewIota(dtype.Int64, n)
	previous := o.take(sorted, o.with("Maximum", o.with("Sub", at, 1), 0), n)
	differs := o.do("And", o.do("NotEqual", previous, sorted), o.do("Equal", previous, previous))
	return o.do("Or", o.with("Equal", at, 0), differs)
}

// RunLengths returns those of the runs that start at the given positions, and together have n elements.
func RunLengths(name string, starts *graph.Node, n int) *graph.Node {
	o, runs := operation(name), starts.Size()
	next := o.with("Add", graph.NewIota(dtype.Int64, runs), 1)
	ends := o.do("Where", o.with("Less", next, runs), o.take(starts, o.with("Minimum", next, runs-1), runs), graph.Int(n))
	return o.do("Sub", ends, starts)
}
