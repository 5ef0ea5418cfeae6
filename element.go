package gpuarray

import (
	"github.com/gpuarray/gpuarray/internal/dtype"
	"github.com/gpuarray/gpuarray/internal/layout"
)

type (
	// Integer is the signed and unsigned integer types. A type defined as uint16 is left out, because that is
	// how other packages store half-precision floats.
	Integer = dtype.Integer
	// Float is the floating-point types.
	Float = dtype.Float
	// Ordered is the types whose values can be compared for size.
	Ordered = dtype.Ordered
	// Number is the types that have arithmetic.
	Number = dtype.Number
	// Element is the types that an array can hold: the numbers, and bool.
	Element = dtype.Element
)

// Of converts a constant in generic code. As in [Cast], an integer saturates, and is 0 for NaN.
func Of[T Number](v float64) T { return dtype.FromFloat[T](v) }

// ToFloat64 is the way back from [Of].
func ToFloat64[T Number](v T) float64 { return float64(v) }

// A Shape is the length of each axis, of which there are at most 16. An empty Shape has rank 0, and one element.
type Shape []int

// Size returns the number of elements.
func (s Shape) Size() int { return layout.Size(s) }

// String returns the shape as errors write it: "(3, 4)".
func (s Shape) String() string { return layout.Format(s) }
