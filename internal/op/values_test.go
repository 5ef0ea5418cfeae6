package op

import (
	"math"
	"math/rand/v2"

	"github.com/gpuarray/gpuarray/internal/dtype"
)

// A column is packed elements of one type.
type column struct {
	t     dtype.Type
	bytes []byte
}

func newColumn(t dtype.Type, n int) column { return column{t, dtype.Make(n * t.Size())} }

func columnOf(t dtype.Type, n int, element func(i int) dtype.Scalar) column {
	c := newColumn(t, n)
	for i := range n {
		v := element(i)
		copy(c.slice(i, i+1).bytes, dtype.Bytes(v[:]))
	}
	return c
}

func (c column) len() int      { return len(c.bytes) / c.t.Size() }
func (c column) clone() column { return columnOf(c.t, c.len(), c.at) }

func (c column) slice(from, to int) column {
	return column{c.t, c.bytes[from*c.t.Size() : to*c.t.Size() : to*c.t.Size()]}
}

func (c column) at(i int) (v dtype.Scalar) {
	copy(dtype.Bytes(v[:]), c.slice(i, i+1).bytes)
	return v
}

// float returns an element of a float type.
func (c column) float(i int) float64 {
	switch v := c.at(i); c.t {
	case dtype.Float16:
		return dtype.ToFloat(dtype.As[dtype.F16](v))
	case dtype.BFloat16:
		return dtype.ToFloat(dtype.As[dtype.BF16](v))
	case dtype.Float32:
		return float64(dtype.As[float32](v))
	default:
		return dtype.As[float64](v)
	}
}

// differs returns the first place where two columns have other bits, and are not both NaN, or -1.
func (c column) differs(other column) int {
	for i := range c.len() {
		if c.at(i) != other.at(i) && !(c.t.IsFloat() && math.IsNaN(c.float(i)) && math.IsNaN(other.float(i))) {
			return i
		}
	}
	return -1
}

func apply(loop Loop, dst column, operands ...column) column {
	var in [3][]byte
	for i, o := range operands {
		in[i] = o.bytes
	}
	loop(dst.bytes, in[0], in[1], in[2])
	return dst
}

// edges returns the values at and beside which some type ends or some rounding changes.
func edges(t dtype.Type) (values []dtype.Scalar) {
	if t == dtype.Bool {
		return []dtype.Scalar{{0}, {1}}
	}
	numbers := []float64{0, 1, 3, 5, 8, 16, 32, 64, 0x1p7, 0x1p8, 0x1p15, 0x1p16, 0x1p24, 0x1p31, 0x1p32, 0x1p50, 0x1p51, 0x1p53, 0x1p63, 0x1p64}
	if !t.IsInteger() {
		numbers = append(numbers, 0.5, 1.5, 2.5, 1+0x1p-8, 1+0x1p-11, 65520, 0x1p-25, 0x1p-126, 0x1p-134, 0x1p-1022, 0x1p23, 0x1p52,
			88.72283, 103.972, 149.5, 709.782712893384, 745.13, 1024, 1074.5, 0x1p19, 0x1p48, 1e30, 1e300, math.Inf(1), math.NaN())
	}
	for _, x := range numbers {
		for _, v := range []dtype.Scalar{t.Scalar(x), t.Scalar(-x)} {
			values = append(values, v, dtype.Scalar{v[0] - 1}, dtype.Scalar{v[0] + 1})
		}
	}
	return values
}

// random returns any bits, or a number of any size up to what integers hold.
func random(rng *rand.Rand, t dtype.Type) dtype.Scalar {
	switch {
	case t == dtype.Bool:
		return dtype.Scalar{rng.Uint64N(2)}
	case rng.IntN(4) == 0:
		return dtype.Scalar{rng.Uint64(), rng.Uint64()}
	}
	return t.Scalar(math.Ldexp(rng.NormFloat64(), rng.IntN(1+rng.IntN(64))))
}
