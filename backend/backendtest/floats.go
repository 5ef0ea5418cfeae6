package backendtest

import (
	"math"
	"reflect"

	"golang.org/x/exp/constraints"

	ga "github.com/gpuarray/gpuarray"
)

// floats returns the special values, those where rounding or an integer type changes, and random ones.
func floats[T constraints.Float](c *check) []T {
	values := []T{T(math.NaN())}
	for _, v := range []float64{0, 1e-20, 0.25, 0.5, 1, 1.5, 2, 2.5, 3, 20.5, 127.9, 128, 255.5, 300, 1 << 31, 1 << 63, 1e30, math.Inf(1)} {
		values = append(values, T(v), -T(v))
	}
	for range 12 {
		values = append(values, T(c.rng.Float64()*1.9-0.95), T(c.rng.NormFloat64()*5))
	}
	return values
}

func testFloat[T constraints.Float](c *check) {
	// OpenCL allows its worst functions 16 units in the last place. Package math, the reference, is itself
	// further off than that in float64.
	near := within[T](16.0/(1<<23), 1e-37)
	if reflect.TypeFor[T]().Bits() == 64 {
		near = within[T](1e-13, 1e-300)
	}
	of := func(f func(float64) float64) func(a, _ T) T { return func(a, _ T) T { return T(f(float64(a))) } }
	ofBoth := func(f func(a, b float64) float64) func(a, b T) T {
		return func(a, b T) T { return T(f(float64(a), float64(b))) }
	}

	c.run(typeName[T](), func(c *check) {
		b := pairs(c, floats[T](c))
		x, y := b.x, b.y
		addOrdered(b)
		roughly(b, "Div", ga.Div(x, y), func(a, b T) T { return a / b }, near)
		exactly(b, "Mod", ga.Mod(x, y), ofBoth(math.Mod))
		exactly(b, "Abs", ga.Abs(x), of(math.Abs))
		exactly(b, "Floor", ga.Floor(x), of(math.Floor))
		exactly(b, "Ceil", ga.Ceil(x), of(math.Ceil))
		exactly(b, "Trunc", ga.Trunc(x), of(math.Trunc))
		exactly(b, "Round", ga.Round(x), of(math.Round))
		exactly(b, "RoundToEven", ga.RoundToEven(x), of(math.RoundToEven))
		exactly(b, "Copysign", ga.Copysign(x, y), ofBoth(math.Copysign))
		exactly(b, "IsNaN", ga.IsNaN(x), func(a, _ T) bool { return math.IsNaN(float64(a)) })
		exactly(b, "IsInf", ga.IsInf(x), func(a, _ T) bool { return math.IsInf(float64(a), 0) })
		exactly(b, "Signbit", ga.Signbit(x), func(a, _ T) bool { return math.Signbit(float64(a)) })
		b.verify()
	})
	c.sample(typeName[T]()+"Casts", func(c *check) { testCasts(c, floats[T](c)) })

	type function struct {
		name string
		ours func(ga.Operand[T]) ga.Expr[T]
		want func(float64) float64
	}
	for family, functions := range map[string][]function{
		"Powers": {
			{"Sqrt", ga.Sqrt[T], math.Sqrt}, {"Cbrt", ga.Cbrt[T], math.Cbrt},
			{"Exp", ga.Exp[T], math.Exp}, {"Exp2", ga.Exp2[T], math.Exp2}, {"Expm1", ga.Expm1[T], math.Expm1},
			{"Log", ga.Log[T], math.Log}, {"Log2", ga.Log2[T], math.Log2}, {"Log10", ga.Log10[T], math.Log10},
			{"Log1p", ga.Log1p[T], math.Log1p},
		},
		"Angles": {
			{"Sin", ga.Sin[T], math.Sin}, {"Cos", ga.Cos[T], math.Cos}, {"Tan", ga.Tan[T], math.Tan},
			{"Asin", ga.Asin[T], math.Asin}, {"Acos", ga.Acos[T], math.Acos}, {"Atan", ga.Atan[T], math.Atan},
		},
		"Hyperbolic": {
			{"Sinh", ga.Sinh[T], math.Sinh}, {"Cosh", ga.Cosh[T], math.Cosh}, {"Tanh", ga.Tanh[T], math.Tanh},
			{"Asinh", ga.Asinh[T], math.Asinh}, {"Acosh", ga.Acosh[T], math.Acosh}, {"Atanh", ga.Atanh[T], math.Atanh},
		},
		"Special": {{"Erf", ga.Erf[T], math.Erf}, {"Erfc", ga.Erfc[T], math.Erfc}, {"Gamma", ga.Gamma[T], math.Gamma}},
	} {
		c.sample(typeName[T]()+family, func(c *check) {
			values := floats[T](c)
			b := &batch[T]{check: c, a: values, b: values, x: vector(c, values...)}
			for _, f := range functions {
				roughly(b, f.name, f.ours(b.x), of(f.want), near)
			}
			b.verify()
		})
	}
	c.sample(typeName[T]()+"OfTwo", func(c *check) {
		b := pairs(c, floats[T](c))
		roughly(b, "Pow", ga.Pow(b.x, b.y), ofBoth(math.Pow), near)
		roughly(b, "Atan2", ga.Atan2(b.x, b.y), ofBoth(math.Atan2), near)
		roughly(b, "Hypot", ga.Hypot(b.x, b.y), ofBoth(math.Hypot), near)
		b.verify()
	})
}
