package trial

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gpuarray/gpuarray/internal/dtype"
	"github.com/gpuarray/gpuarray/internal/reference"
)

// A value is an element of any type, as the model has it. Floats only ever hold whole numbers that they hold exactly,
// so no result depends on rounding, on fused operations or on the order of a sum. A uint64 keeps its bits in re.
type value struct{ re, im int64 }

type tensor = reference.Tensor[value]

// exactInFloat32 bounds the whole numbers that a float32, the narrowest type to be computed in, holds without a gap.
const exactInFloat32 = 1 << 24

// errInexact says that a float would be rounded. The model cannot predict that, so the call is not made.
var errInexact = errors.New("a float would be rounded")

// fromFloat marks what is no whole number by a least re, which the model never has in a float.
func fromFloat(re, im float64) value {
	for _, part := range [...]float64{re, im} {
		if part != math.Trunc(part) || math.Abs(part) > 1<<53 {
			return value{math.MinInt64, int64(math.Float64bits(part))}
		}
	}
	return value{int64(re), int64(im)}
}

func (v value) String() string {
	switch {
	case v.im == 0:
		return fmt.Sprint(v.re)
	case v.re == math.MinInt64:
		return fmt.Sprint(math.Float64frombits(uint64(v.im)))
	}
	return fmt.Sprintf("%d%+di", v.re, v.im)
}

func truth(b bool) value {
	if b {
		return value{re: 1}
	}
	return value{}
}

func (v value) magnitude() int64 { return max(v.re, -v.re) + max(v.im, -v.im) }

func add(a, b value) value { return value{a.re + b.re, a.im + b.im} }
func mul(a, b value) value { return value{a.re*b.re - a.im*b.im, a.re*b.im + a.im*b.re} }

// random returns values that are mostly small, so that there are ties, and so that floats hold them.
func (k *kind) random(rng *rand.Rand, n int) []value {
	values, wide := make([]value, n), k.IsInteger() && rng.IntN(3) == 0
	for i := range values {
		bits := rng.Uint64()
		switch small := int64(bits%9) - 4; {
		case wide:
			values[i].re = int64(bits)
		case k.IsComplex():
			values[i] = value{small, int64(bits>>32%9) - 4}
		case k.Type == dtype.Bool:
			values[i].re = small & 1
		default:
			values[i].re = small
		}
	}
	_ = k.fit(values) // floats hold them
	return values
}

// fit wraps integers, and refuses floats that the type would round.
func (k *kind) fit(values []value) error {
	spare := uint(64 - 8*min(k.Size(), 8))
	for i, v := range values {
		switch {
		case k.IsSigned():
			values[i].re = v.re << spare >> spare
		case k.IsInteger():
			values[i].re = int64(uint64(v.re) << spare >> spare)
		case v.re == math.MinInt64 || v.magnitude() > k.exact:
			return errInexact
		}
	}
	return nil
}

// summable refuses floats of which some sum, when each is multiplied by a factor, might be rounded.
func (k *kind) summable(values []value, factor int64) error {
	total := 0.0
	for _, v := range values {
		total += float64(v.magnitude())
	}
	if !k.IsInteger() && total*float64(factor) > exactInFloat32 {
		return errInexact
	}
	return nil
}

func (k *kind) compare(a, b value) int {
	if k.Type == dtype.Uint64 {
		return cmp.Compare(uint64(a.re), uint64(b.re))
	}
	return cmp.Compare(a.re, b.re)
}

func (k *kind) least(a, b value) value    { return slices.MinFunc([]value{a, b}, k.compare) }
func (k *kind) greatest(a, b value) value { return slices.MaxFunc([]value{a, b}, k.compare) }

// remainder is that of integers.
func (k *kind) remainder(a, b value) value {
	switch {
	case b.re == 0:
		return value{}
	case k.IsSigned():
		return value{re: a.re % b.re}
	}
	return value{re: int64(uint64(a.re) % uint64(b.re))}
}

// convert is Cast, but for what fit does.
func (k *kind) convert(v value, to *kind) value {
	switch bits := 8 * to.Size(); {
	case to.Type == dtype.Bool:
		return truth(v != value{})
	case to.IsInteger() && k.IsInteger():
	case to.IsSigned():
		v.re = max(min(v.re, math.MaxInt64>>(64-bits)), math.MinInt64>>(64-bits))
	case to.IsInteger():
		v.re = max(min(v.re, math.MaxInt64>>max(63-bits, 0)), 0)
	case k.Type == dtype.Uint64 && v.re < 0:
		v.re = math.MaxInt64
	}
	if !to.IsComplex() {
		v.im = 0
	}
	return v
}

func compare(what string, got, want []value) error {
	if len(got) != len(want) {
		return fmt.Errorf("%s has %d elements, want %d", what, len(got), len(want))
	}
	for i := range want {
		if got[i] != want[i] {
			end := min(i+4, len(want))
			return fmt.Errorf("%s has %v from element %d of %d, want %v", what, got[i:end], i, len(want), want[i:end])
		}
	}
	return nil
}
