package gpuarray

import (
	"math"
	"slices"

	"github.com/gpuarray/gpuarray/internal/dtype"
	"github.com/gpuarray/gpuarray/internal/errs"
	"github.com/gpuarray/gpuarray/internal/graph"
)

// Softmax returns Exp(x) divided by its sum along an axis, without overflow. -Inf gives 0. A line that has NaN or
// +Inf, or nothing but -Inf, gives NaN. It fuses, and along the last axis it reads x once if a row has at most
// 16,384 elements, or for float64 on a GPU half as many.
func Softmax[T Float](x Operand[T], axis int) Expr[T] {
	s := statisticOf("Softmax", x, []int{axis})
	powers := s.do("Exp", s.do("Sub", s.x, graph.KeepDims(s.extreme("Max", s.x))))
	scale := s.do("Div", s.number(1), graph.KeepDims(s.fold("Sum", powers)))
	return exprOf[T](graph.NewCast(dtype.Of[T](), s.do("Mul", powers, scale)))
}

// LogSumExp returns Log(Sum(Exp(x))) over the axes, without overflow. That of nothing is -Inf.
func LogSumExp[T Float](x Operand[T], axes ...int) Expr[T] {
	s := statisticOf("LogSumExp", x, axes)
	shift := s.extreme("Max", s.x)
	shift = s.do("Where", s.do("Less", s.do("Abs", shift), s.number(math.Inf(1))), shift, s.number(0))
	sum := s.fold("Sum", s.do("Exp", s.do("Sub", s.x, s.kept(shift))))
	return finished[T](s, s.do("Add", s.do("Log", sum), shift))
}

// Norm returns the p-norm of x's elements over the axes: the p-th root of the sum of their magnitudes to the power p.
// With an infinite p it is the greatest or the least magnitude, and with 0, how many are not 0. On a matrix, p = 2 is
// the Frobenius norm. For complex numbers, take that of their [Magnitude].
func Norm[T Float](x Operand[T], p float64, axes ...int) Expr[T] {
	s := statisticOf("Norm", x, axes)
	size := s.do("Abs", s.x)
	switch p {
	case 0:
		return finished[T](s, s.count(s.do("NotEqual", s.x, s.number(0))))
	case 1:
		return finished[T](s, s.fold("Sum", size))
	case 2:
		return finished[T](s, s.do("Sqrt", s.fold("Sum", s.do("Mul", s.x, s.x))))
	case math.Inf(1):
		return finished[T](s, s.extreme("Max", size))
	case math.Inf(-1):
		return finished[T](s, s.fold("Min", size))
	}
	if math.IsNaN(p) {
		return exprOf[T](graph.Fail(s.name, errs.New(ErrUnsupported, "there is no norm of order NaN")))
	}
	return finished[T](s, s.do("Pow", s.fold("Sum", s.do("Pow", size, s.number(p))), s.number(1/p)))
}

// Var returns the variance of x over the axes: the mean of the squared distances from the mean, with no
// correction for a sample. It finds the mean first, and so stays accurate however far that is from 0.
func Var[T Float](x Operand[T], axes ...int) Expr[T] {
	s := statisticOf("Var", x, axes)
	return finished[T](s, s.variance(s.mean))
}

// Std returns the square root of [Var].
func Std[T Float](x Operand[T], axes ...int) Expr[T] {
	s := statisticOf("Std", x, axes)
	return finished[T](s, s.do("Sqrt", s.variance(s.mean)))
}

// A statistic builds one out of reductions of x over the same axes. Its methods pass on any mistake.
type statistic struct {
	name  string
	x     *graph.Node // in the type that it is computed in
	axes  []int
	model *graph.Node // a reduction of x, for its shapes
}

func statisticOf[T Float](name string, x Operand[T], axes []int) statistic {
	s := statistic{name: name, x: graph.Widen(nodeOf(name, x)), axes: axes}
	s.model = s.fold("Sum", s.x)
	return s
}

func finished[T Float](s statistic, result *graph.Node) Expr[T] {
	return exprOf[T](graph.Finish(graph.NewCast(dtype.Of[T](), result), s.model))
}

func (s statistic) do(operation string, args ...*graph.Node) *graph.Node {
	return graph.Operate(s.name, operation, args...)
}

func (s statistic) fold(reduction string, n *graph.Node) *graph.Node {
	return graph.Fold(s.name, reduction, n, s.axes)
}

func (s statistic) number(v float64) *graph.Node { return graph.Number(s.x.Type, v) }

// kept makes a result broadcast against x.
func (s statistic) kept(result *graph.Node) *graph.Node {
	return graph.KeepDims(graph.Finish(result, s.model))
}

// extreme is a fold that gives 0 for an empty axis.
func (s statistic) extreme(reduction string, n *graph.Node) *graph.Node {
	if slices.Contains(n.Shape, 0) {
		reduction = "Sum"
	}
	return s.fold(reduction, n)
}

// count counts in integers, which unlike a float32 never stop growing.
func (s statistic) count(mask *graph.Node) *graph.Node {
	return graph.NewCast(s.x.Type, s.fold("Sum", graph.NewCast(dtype.Int64, mask)))
}

func (s statistic) mean(n *graph.Node) *graph.Node { return s.fold("Mean", n) }

func (s statistic) variance(mean func(*graph.Node) *graph.Node) *graph.Node {
	distance := s.do("Sub", s.x, s.kept(mean(s.x)))
	return mean(s.do("Mul", distance, distance))
}
