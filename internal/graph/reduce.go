package graph

import (
	"slices"

	"github.com/gpuarray/gpuarray/internal/errs"
	"github.com/gpuarray/gpuarray/internal/layout"
	"github.com/gpuarray/gpuarray/internal/op"
)

// NewReduce reduces x over axes, or over all if there are none. name is the operation that a mistake is blamed on.
func NewReduce(name string, r *op.Reduction, x *Node, axes []int) *Node {
	if x.Err != nil {
		return x
	}
	_, set, err := layout.Axes(x.Shape, axes)
	if err != nil {
		return Fail(name, err)
	}
	if len(axes) == 0 {
		set = 1<<len(x.Shape) - 1
	}
	var kept []int
	for axis, length := range x.Shape {
		if !set.Has(axis) {
			kept = append(kept, length)
		} else if length == 0 && r.NeverEmpty {
			return Fail(name, errs.New(errs.ErrShape, "axis %d of shape %s has no element to choose",
				axis, layout.Format(x.Shape)))
		}
	}
	n := over(x, Reduce, kept)
	n.Type, n.Reduction, n.Axes = r.Out(), r, set
	return n
}

// KeepDims gives a reduction back its reduced axes, with length 1.
func KeepDims(n *Node) *Node {
	if n.Err != nil {
		return n
	}
	if n.Kind != Reduce {
		return Fail("KeepDims", errs.New(errs.ErrShape,
			"this expression of shape %s is not a reduction: call it directly on one", layout.Format(n.Shape)))
	}
	shape := slices.Clone(n.Args[0].Shape)
	for axis := range shape {
		if n.Axes.Has(axis) {
			shape[axis] = 1
		}
	}
	return NewReshape(n, shape)
}

// Folded returns how many elements make each result of a reduction.
func (n *Node) Folded() int {
	count := 1
	for axis, length := range n.Args[0].Shape {
		if n.Axes.Has(axis) {
			count *= length
		}
	}
	return count
}
