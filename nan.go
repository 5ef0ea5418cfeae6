package gpuarray

import (
	"math"

	"github.com/gpuarray/gpuarray/internal/graph"
)

// NaNSum is the [Sum] of the elements that are not NaN.
func NaNSum[T Float](x Operand[T], axes ...int) Expr[T] {
	s := statisticOf("NaNSum", x, axes)
	return finished[T](s, s.fold("Sum", s.instead(s.x, 0)))
}

// NaNProd is the [Prod] of the elements that are not NaN.
func NaNProd[T Float](x Operand[T], axes ...int) Expr[T] {
	s := statisticOf("NaNProd", x, axes)
	return finished[T](s, s.fold("Prod", s.instead(s.x, 1)))
}

// NaNMean is the [Mean] of the elements that are not NaN. Like the statistics below, it is NaN if all are.
func NaNMean[T Float](x Operand[T], axes ...int) Expr[T] {
	s := statisticOf("NaNMean", x, axes)
	return finished[T](s, s.meanOfNumbers()(s.x))
}

// NaNVar is the [Var] of the elements that are not NaN.
func NaNVar[T Float](x Operand[T], axes ...int) Expr[T] {
	s := statisticOf("NaNVar", x, axes)
	return finished[T](s, s.variance(s.meanOfNumbers()))
}

// NaNStd is the [Std] of the elements that are not NaN.
func NaNStd[T Float](x Operand[T], axes ...int) Expr[T] {
	s := statisticOf("NaNStd", x, axes)
	return finished[T](s, s.do("Sqrt", s.variance(s.meanOfNumbers())))
}

// NaNMin is the [Min] of the elements that are not NaN.
func NaNMin[T Float](x Operand[T], axes ...int) Expr[T] {
	s := statisticOf("NaNMin", x, axes)
	return finished[T](s, s.extremeOfNumbers("Min", math.Inf(1)))
}

// NaNMax is the [Max] of the elements that are not NaN.
func NaNMax[T Float](x Operand[T], axes ...int) Expr[T] {
	s := statisticOf("NaNMax", x, axes)
	return finished[T](s, s.extremeOfNumbers("Max", math.Inf(-1)))
}

// instead returns n, but v where x is NaN.
func (s statistic) instead(n *graph.Node, v float64) *graph.Node {
	return s.do("Where", s.do("IsNaN", s.x), s.number(v), n)
}

// meanOfNumbers returns a mean that leaves out the places where x is NaN.
func (s statistic) meanOfNumbers() func(*graph.Node) *graph.Node {
	numbers := s.count(s.do("Equal", s.x, s.x))
	return func(n *graph.Node) *graph.Node { return s.do("Div", s.fold("Sum", s.instead(n, 0)), numbers) }
}

func (s statistic) extremeOfNumbers(reduction string, loser float64) *graph.Node {
	return s.do("Where", s.fold("Any", s.do("Equal", s.x, s.x)), s.fold(reduction, s.instead(s.x, loser)), s.number(math.NaN()))
}
