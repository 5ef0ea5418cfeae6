package layout

import (
	"cmp"
	"slices"

	"github.com/gpuarray/gpuarray/internal/errs"
)

// Over lays a shape that has passed Check over a slice of the given length, and returns how much of the slice
// that spans. Without strides the shape must fill the slice. With them, each axis must step over all that the
// narrower ones span, so that no two elements share a place.
func Over(length int, shape, strides []int) (l Layout, extent int, err error) {
	if strides == nil {
		return Packed(shape), length, Fills(length, shape)
	}
	refusal := func(why string) error {
		return errs.New(errs.ErrShape, "strides %s for shape %s over %d elements %s",
			Format(strides), Format(shape), length, why)
	}
	if len(strides) != len(shape) || slices.ContainsFunc(strides, func(s int) bool { return s < 0 }) {
		return l, 0, refusal("must be one for each axis, and not negative")
	}
	l = Packed(shape)
	if l.Size() == 0 {
		return l, 0, nil
	}
	var axes []int
	for axis, n := range shape {
		if n > 1 {
			axes = append(axes, axis)
		}
	}
	slices.SortFunc(axes, func(a, b int) int { return cmp.Compare(strides[a], strides[b]) })
	extent = 1
	for _, axis := range axes {
		if strides[axis] < extent {
			return l, 0, refusal("make rows run into each other")
		}
		if strides[axis] > length/(shape[axis]-1) {
			return l, 0, refusal("reach past the end")
		}
		l.Strides[axis] = strides[axis]
		extent += (shape[axis] - 1) * strides[axis]
	}
	if extent > length {
		return l, 0, refusal("reach past the end")
	}
	return l, extent, nil
}
