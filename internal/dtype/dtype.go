// Package dtype names the element types, both as constraints for generic code and as values for the
// untyped layers below it.
package dtype

import (
	"reflect"
	"strconv"

	"golang.org/x/exp/constraints"
)

// The root package aliases these constraints.

// Integer gives uint16 no tilde, so that a half-precision type defined as one cannot pass for an integer.
type Integer interface {
	constraints.Signed | ~uint | ~uint8 | uint16 | ~uint32 | ~uint64
}

// Float is the floating-point types.
type Float interface{ constraints.Float }

// Ordered is the types whose values can be compared for size.
type Ordered interface{ Integer | Float }

// Number is the types that have arithmetic.
type Number interface{ Ordered }

// Element is the types that an array can hold.
type Element interface{ Number | ~bool }

// A Type is an element type as devices see it.
type Type uint8

// The types. A Bool is one byte that holds 0 or 1.
const (
	Bool Type = iota
	Int8
	Int16
	Int32
	Int64
	Uint8
	Uint16
	Uint32
	Uint64
	Float32
	Float64

	Count = iota // the number of types
)

var traits = [Count]struct {
	name, c string
	size    int
}{
	Bool: {"bool", "b8", 1},
	Int8: {"int8", "i8", 1}, Int16: {"int16", "i16", 2}, Int32: {"int32", "i32", 4}, Int64: {"int64", "i64", 8},
	Uint8: {"uint8", "u8", 1}, Uint16: {"uint16", "u16", 2}, Uint32: {"uint32", "u32", 4}, Uint64: {"uint64", "u64", 8},
	Float32: {"float32", "f32", 4}, Float64: {"float64", "f64", 8},
}

var ofKind = [...]Type{
	reflect.Bool: Bool,
	reflect.Int8: Int8, reflect.Int16: Int16, reflect.Int32: Int32, reflect.Int64: Int64,
	reflect.Uint8: Uint8, reflect.Uint16: Uint16, reflect.Uint32: Uint32, reflect.Uint64: Uint64,
	reflect.Int: Int32 + strconv.IntSize/64, reflect.Uint: Uint32 + strconv.IntSize/64,
	reflect.Float32: Float32, reflect.Float64: Float64,
}

// Of returns the Type that stores a T.
func Of[T Element]() Type { return ofKind[reflect.TypeFor[T]().Kind()] }

// OfKind returns the Type that stores a kind of Go value, if one does.
func OfKind(k reflect.Kind) (Type, bool) {
	if int(k) >= len(ofKind) {
		return 0, false
	}
	return ofKind[k], ofKind[k] != Bool || k == reflect.Bool
}

// String returns the type's name in Go.
func (t Type) String() string { return traits[t].name }

// C returns the type's name in generated kernels.
func (t Type) C() string { return traits[t].c }

// Size returns the bytes that one element takes.
func (t Type) Size() int { return traits[t].size }

// IsFloat reports whether t is a floating-point type.
func (t Type) IsFloat() bool { return t == Float32 || t == Float64 }

// IsSigned reports whether t is a signed integer type.
func (t Type) IsSigned() bool { return Int8 <= t && t <= Int64 }

// FromC returns the type that C names so.
func FromC(name string) (Type, bool) {
	for t := range Type(Count) {
		if t.C() == name {
			return t, true
		}
	}
	return 0, false
}
