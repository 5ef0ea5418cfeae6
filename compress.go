package gpuarray

import (
	"slices"

	"github.com/gpuarray/gpuarray/internal/dtype"
	"github.com/gpuarray/gpuarray/internal/errs"
	"github.com/gpuarray/gpuarray/internal/graph"
	"github.com/gpuarray/gpuarray/internal/layout"
	"github.com/gpuarray/gpuarray/internal/routine/compact"
)

// Compress returns a new array of the slices of x along an axis at which mask, a vector as long as that axis, is true.
//
// Its shape depends on the data, so it computes at once and waits to learn the count. It takes the options of [Eval].
// It reads mask once, and then x: a write from another goroutine may fall between the two.
func Compress[T Element](x Operand[T], mask Operand[bool], axis int, opts ...Option) (*Array[T], error) {
	const name = "Compress"
	n, m := nodeOf(name, x), nodeOf(name, mask)
	axis, failed := graph.Axis(name, n, axis)
	if failed != nil {
		return nil, failed.Err
	}
	if m.Err == nil && !slices.Equal(m.Shape, n.Shape[axis:][:1]) {
		return nil, errs.In(name, errs.New(ErrShape, "a mask of shape %s is not a vector along axis %d of shape %s",
			Shape(m.Shape), axis, Shape(n.Shape)))
	}
	return masked[T](name, n, m, opts, func(marks compact.Marks) *graph.Node { return marks.Select(name, n, axis) })
}

// Extract is NumPy's x[mask]: a new vector of the elements at which mask is true, in row-major order. If mask has
// the shape of only x's first axes, the result keeps the others. It computes and waits as [Compress] does.
func Extract[T Element](x Operand[T], mask Operand[bool], opts ...Option) (*Array[T], error) {
	const name = "Extract"
	n, m := nodeOf(name, x), nodeOf(name, mask)
	if failed := graph.Failed(n, m); failed != nil {
		return nil, failed.Err
	}
	rank := len(m.Shape)
	if rank > len(n.Shape) || !slices.Equal(m.Shape, n.Shape[:rank]) {
		return nil, errs.In(name, errs.New(ErrShape, "a mask of shape %s does not match the first axes of shape %s",
			Shape(m.Shape), Shape(n.Shape)))
	}
	shape := append([]int{m.Size()}, n.Shape[rank:]...)
	if err := layout.Check(shape); err != nil {
		return nil, errs.In(name, err)
	}
	return masked[T](name, n, m, opts, func(marks compact.Marks) *graph.Node {
		return marks.Select(name, graph.NewReshape(n, shape), 0)
	})
}

// Nonzero returns the indices of the elements that are not zero or false, in row-major order; NaN is not zero.
// The result has a row for each of x's axes, of which there must be one at least, and a column for each such element.
// It computes and waits as [Compress] does.
func Nonzero[T Element](x Operand[T], opts ...Option) (*Array[int64], error) {
	const name = "Nonzero"
	n := nodeOf(name, x)
	if n.Err == nil && len(n.Shape) == 0 {
		return nil, errs.In(name, errs.New(ErrShape, "shape () has no axis to give indices along: reshape it to (1)"))
	}
	return masked[int64](name, n, graph.NewCast(dtype.Bool, n), opts, func(marks compact.Marks) *graph.Node {
		return marks.Coordinates(name, n.Shape)
	})
}

// masked evaluates what is made of x and the marks of a mask.
func masked[T Element](name string, x, mask *graph.Node, opts []Option, result func(compact.Marks) *graph.Node) (*Array[T], error) {
	arrays, err := inSteps(name, []*graph.Node{x, mask}, opts, func(s *steps) ([]*graph.Node, error) {
		marks, err := s.mark(mask)
		return []*graph.Node{result(marks)}, err
	})
	if err != nil {
		return nil, err
	}
	return arrayOf[T](arrays[0]), nil
}
