package gpuarray

import "github.com/gpuarray/gpuarray/internal/routine/sorting"

// Sort returns x in ascending order along an axis. NaN, of either sign, comes last. The sort is stable: elements that
// are equal, as -0 and +0 are and as all NaNs count here, keep their order and their bits.
//
// Its time grows in proportion to the size, and it takes scratch memory of about x's size.
func Sort[T Ordered](x Operand[T], axis int) Expr[T] {
	return exprOf[T](sorting.Sort("Sort", nodeOf("Sort", x), axis, sorting.Ascending))
}

// SortDescending is [Sort] with the greatest first, and NaN before that. Equal elements still keep their order, so
// it is not Sort flipped.
func SortDescending[T Ordered](x Operand[T], axis int) Expr[T] {
	return exprOf[T](sorting.Sort("SortDescending", nodeOf("SortDescending", x), axis, sorting.Descending))
}

// ArgSort returns the positions along the axis from which [Sort] takes its elements. [Take] and [TakeAlongAxis]
// need not check them.
func ArgSort[T Ordered](x Operand[T], axis int) Expr[int64] {
	return exprOf[int64](sorting.ArgSort("ArgSort", nodeOf("ArgSort", x), axis, sorting.Ascending))
}

// ArgSortDescending is [ArgSort] for [SortDescending].
func ArgSortDescending[T Ordered](x Operand[T], axis int) Expr[int64] {
	return exprOf[int64](sorting.ArgSort("ArgSortDescending", nodeOf("ArgSortDescending", x), axis, sorting.Descending))
}
