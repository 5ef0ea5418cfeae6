package sorting

import (
	"slices"

	"github.com/gpuarray/gpuarray/internal/graph"
)

// An operation builds its expression, and has the name that a mistake is blamed on. Rows lie along the last axis.
type operation string

func (o operation) do(function string, args ...*graph.Node) *graph.Node {
	return graph.Operate(string(o), function, args...)
}

// with applies a function to an int64 and a constant.
func (o operation) with(function string, x *graph.Node, v int) *graph.Node {
	return o.do(function, x, graph.Int(v))
}

// take returns that many elements from each row, at positions that are in range and broadcast to the result.
func (o operation) take(rows, positions *graph.Node, count int) *graph.Node {
	return graph.NewGather(string(o), rows, len(rows.Shape)-1, []int{count}, positions)
}

func rowLength(x *graph.Node) int { return x.Shape[len(x.Shape)-1] }

// withLength returns x's shape with other axes in place of the last.
func withLength(x *graph.Node, lengths ...int) []int {
	return slices.Concat(x.Shape[:len(x.Shape)-1], lengths)
}
