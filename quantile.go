package gpuarray

import "github.com/gpuarray/gpuarray/internal/routine/sorting"

// Quantile returns the value that lies a fraction q of the way from the least of x to the greatest, over the axes.
// Among n sorted elements that is at position q·(n-1), and between two of them it is interpolated linearly.
// It is a reduction like [Sum], but costs a [Sort].
//
// It is NaN if there is a NaN or no element. Between a number and an infinity lies that infinity.
// A q that is not from 0 to 1 is [ErrUnsupported].
func Quantile[T Float](x Operand[T], q float64, axes ...int) Expr[T] {
	return quantile("Quantile", x, q, axes, sorting.PropagateNaN)
}

// Median is the [Quantile] 0.5: the middle element, or the mean of the two there.
func Median[T Float](x Operand[T], axes ...int) Expr[T] {
	return quantile("Median", x, 0.5, axes, sorting.PropagateNaN)
}

// NaNQuantile is the [Quantile] of the elements that are not NaN.
func NaNQuantile[T Float](x Operand[T], q float64, axes ...int) Expr[T] {
	return quantile("NaNQuantile", x, q, axes, sorting.SkipNaN)
}

// NaNMedian is the [Median] of the elements that are not NaN.
func NaNMedian[T Float](x Operand[T], axes ...int) Expr[T] {
	return quantile("NaNMedian", x, 0.5, axes, sorting.SkipNaN)
}

func quantile[T Float](name string, x Operand[T], q float64, axes []int, rule sorting.NaNRule) Expr[T] {
	return exprOf[T](sorting.Quantile(name, nodeOf(name, x), q, axes, rule))
}
