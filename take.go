package gpuarray

import (
	"slices"

	"github.com/gpuarray/gpuarray/internal/dtype"
	"github.com/gpuarray/gpuarray/internal/errs"
	"github.com/gpuarray/gpuarray/internal/graph"
	"github.com/gpuarray/gpuarray/internal/layout"
	"github.com/gpuarray/gpuarray/internal/op"
)

// A Border says what lies beyond the ends of an axis.
type Border int

// The borders, each with what it puts around a b c.
const (
	BorderZero      Border = iota // 0 0 | a b c | 0 0
	BorderEdge                    // a a | a b c | c c
	BorderWrap                    // b c | a b c | a b
	BorderReflect                 // c b | a b c | b a
	BorderSymmetric               // b a | a b c | c b
)

// rule returns "" for a value that is no border.
func (b Border) rule() graph.Rule {
	rules := [...]graph.Rule{graph.Clamped, graph.Clamped, graph.Wrapped, graph.Reflected, graph.Mirrored}
	if b < 0 || int(b) >= len(rules) {
		return ""
	}
	return rules[b]
}

// Take returns the elements at the positions ix along an axis, which ix's own axes replace. Negative positions count
// from the end. It fuses, and computes only the elements of x that it takes.
//
// Whatever evaluates it first checks ix, which waits for the device, and gives [ErrIndex] if a position is out of
// range, having changed nothing. [TakeBorder] needs no check; nor do positions that come straight from [Iota],
// [ArgMax], a sort or the like, in the same expression.
func Take[T Element, I Integer](x Operand[T], ix Operand[I], axis int) Expr[T] {
	const name = "Take"
	n, indices := nodeOf(name, x), nodeOf(name, ix)
	axis, failed := graph.Axis(name, n, axis)
	if failed != nil {
		return exprOf[T](failed)
	}
	return exprOf[T](gatherAt(name, n, axis, graph.NewPositions(name, indices, n.Shape[axis], graph.Checked)))
}

// TakeBorder is like [Take], but every position that is out of range, a negative one too, gives what the border says.
func TakeBorder[T Element, I Integer](x Operand[T], ix Operand[I], axis int, border Border) Expr[T] {
	const name = "TakeBorder"
	n := nodeOf(name, x)
	axis, failed := graph.Axis(name, n, axis)
	if failed != nil {
		return exprOf[T](failed)
	}
	return exprOf[T](take(name, n, nodeOf(name, ix), axis, border, nil))
}

// TakeAlongAxis takes other positions from each line of x along an axis: for a matrix and axis 1, element (i, j) of the
// result is x[i, ix[i, j]]. x and ix have one rank, and broadcast together on the other axes. It checks as [Take] does.
func TakeAlongAxis[T Element, I Integer](x Operand[T], ix Operand[I], axis int) Expr[T] {
	const name = "TakeAlongAxis"
	n, indices := nodeOf(name, x), nodeOf(name, ix)
	if failed := graph.Failed(n, indices); failed != nil {
		return exprOf[T](failed)
	}
	axis, failed := graph.Axis(name, n, axis)
	if failed != nil {
		return exprOf[T](failed)
	}
	shape := slices.Clone(indices.Shape)
	if len(shape) == len(n.Shape) {
		shape[axis] = n.Shape[axis]
	}
	shape, err := layout.Common(shape, n.Shape)
	if err != nil || len(indices.Shape) != len(n.Shape) {
		return exprOf[T](graph.Fail(name, errs.New(ErrShape, "positions of shape %s do not fit shape %s on the axes other than %d",
			Shape(indices.Shape), Shape(n.Shape), axis)))
	}
	positions := graph.NewPositions(name, indices, n.Shape[axis], graph.Checked)
	return exprOf[T](graph.NewGather(name, graph.Broadcast(name, n, shape), axis, indices.Shape[axis:][:1], positions))
}

func gatherAt(name string, x *graph.Node, axis int, positions *graph.Node) *graph.Node {
	return graph.NewGather(name, x, axis, positions.Shape, graph.Along(positions, len(x.Shape)-1-axis))
}

// take is TakeBorder on an axis that is in range. If fill is not nil, it stands for the zero of BorderZero.
func take(name string, x, ix *graph.Node, axis int, border Border, fill *graph.Node) *graph.Node {
	if border.rule() == "" {
		return graph.Fail(name, errs.New(ErrUnsupported, "%d is no Border", border))
	}
	if fill == nil {
		fill = graph.NewConst(x.Type, dtype.Scalar{})
	}
	n := x.Shape[axis]
	if n == 0 && border == BorderZero { // a sum of nothing gives the shape an element, and keeps x's device
		x = graph.NewCast(x.Type, graph.KeepDims(graph.Fold(name, "Any", graph.NewCast(dtype.Bool, x), []int{axis})))
	}
	taken := gatherAt(name, x, axis, graph.NewPositions(name, ix, x.Shape[axis], border.rule()))
	if border != BorderZero || taken.Err != nil {
		return taken
	}
	inside := graph.Operate(name, op.IndexInside, graph.NewCast(dtype.Int64, ix), graph.FixedInt(n))
	return graph.Operate(name, "Where", graph.Along(inside, len(x.Shape)-1-axis), taken, fill)
}
