package gpuarray

import "github.com/gpuarray/gpuarray/internal/layout"

// An Index selects along one axis, as in NumPy: a range includes its start and not its end, and a negative
// position counts from the end of the axis. Unlike in NumPy, a position out of range is an error.
// The zero Index is [Whole].
type Index struct{ ix layout.Index }

// Whole selects all of an axis, like NumPy's ":".
func Whole() Index { return Index{} }

// At selects one position, and drops the axis.
func At(i int) Index { return Index{layout.Index{Lo: i, HasLo: true, Drop: true}} }

// Range selects like "lo:hi".
func Range(lo, hi int) Index { return Index{layout.Index{Lo: lo, Hi: hi, HasLo: true, HasHi: true}} }

// From selects like "lo:".
func From(lo int) Index { return Index{layout.Index{Lo: lo, HasLo: true}} }

// To selects like ":hi".
func To(hi int) Index { return Index{layout.Index{Hi: hi, HasHi: true}} }

// Step takes every nth position of a range. A negative n goes backwards, from the range's start down to its
// end: Whole().Step(-1) reverses an axis, and Range(5, 2).Step(-1) is 5, 4, 3.
func (ix Index) Step(n int) Index {
	ix.ix.Step, ix.ix.HasStep = n, true
	return ix
}

func slicing(shape []int, indices []Index) (layout.Selection, error) {
	plain := make([]layout.Index, 0, layout.MaxRank)
	for _, index := range indices {
		plain = append(plain, index.ix)
	}
	return layout.Slice(shape, plain)
}
