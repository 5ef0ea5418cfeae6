package dtype

import (
	"math"
	"unsafe"
)

// A Scalar is one element of any type: its bytes as they lie in memory, followed by zeros.
type Scalar uint64

// ScalarOf returns v as a Scalar.
func ScalarOf[T Element](v T) (s Scalar) {
	*(*T)(unsafe.Pointer(&s)) = v // no element is larger than a Scalar, or more strictly aligned
	return s
}

// Bytes returns the memory of s. Elements hold no pointers, so the collector is not misled.
func Bytes[T Element](s []T) []byte {
	var zero T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(zero)))
}

// Slice returns the whole elements that b holds. b must be aligned for T.
func Slice[T Element](b []byte) []T {
	var zero T
	n := len(b) / int(unsafe.Sizeof(zero))
	if n == 0 {
		return []T{}
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&b[0])), n)
}

// Make returns n zero bytes that are aligned for every element type.
func Make(n int) []byte { return Bytes(make([]uint64, (n+7)/8))[:n:n] }

// Bounds returns the least and the greatest value of T, which for a float are the infinities.
func Bounds[T Ordered]() (least, greatest T) {
	switch t := Of[T](); {
	case t.IsFloat():
		return T(math.Inf(-1)), T(math.Inf(1))
	case t.IsSigned():
		greatest = T(int64(math.MaxInt64) >> (64 - 8*t.Size()))
		return -greatest - 1, greatest
	default:
		return 0, T(uint64(math.MaxUint64) >> (64 - 8*t.Size()))
	}
}

// FromFloat converts v to T. An integer saturates, and is 0 for NaN.
func FromFloat[T Ordered](v float64) T {
	if Of[T]().IsFloat() {
		return T(v)
	}
	least, greatest := Bounds[T]()
	return Saturate(v, least, greatest)
}

// Saturate converts v to the integer type whose Bounds are given.
func Saturate[T Ordered](v float64, least, greatest T) T {
	switch {
	case v >= float64(greatest):
		return greatest
	case v > float64(least):
		return T(v)
	case math.IsNaN(v):
		return 0
	}
	return least
}
