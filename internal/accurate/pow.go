package accurate

import "math"

// Package math raises to a power by squaring, and each square doubles the error. From manyFactors on, that shows.
const manyFactors = 32

// Pow returns x to the power y.
func Pow(x, y float64) float64 {
	if 0 < x && x < leastNormal && math.Abs(y) < 2 {
		return math.Pow(x*0x1p64, y) * math.Exp2(-64*y)
	}
	rough := math.Pow(x, y)
	if math.Abs(y) < manyFactors || math.Abs(x) == 1 || math.IsNaN(rough) || !(math.Abs(y*Log(math.Abs(x))) < 750) {
		return rough
	}
	whole, fraction := math.Modf(math.Abs(y))
	power, square := wideOf(math.Pow(math.Abs(x), fraction)), wideOf(math.Abs(x))
	for n := uint64(whole); n > 0; n, square = n/2, square.times(square) {
		if n%2 == 1 {
			power = power.times(square)
		}
	}
	if y < 0 {
		power.high, power.exponent = 1/power.high, -power.exponent
	}
	return math.Copysign(math.Ldexp(power.high, power.exponent), rough)
}

// A wide is (high + low) times 2 to the power exponent: twice the digits of a float64, and no overflow.
type wide struct {
	high, low float64
	exponent  int
}

func wideOf(x float64) wide {
	fraction, exponent := math.Frexp(x)
	return wide{fraction, 0, exponent}
}

func (a wide) times(b wide) wide {
	product := float64(a.high * b.high) // the conversion keeps the compiler from fusing it with a sum
	rest := math.FMA(a.high, b.high, -product) + a.high*b.low + a.low*b.high
	high := product + rest
	w := wide{high, product - high + rest, a.exponent + b.exponent}
	if high < 0.5 {
		return wide{2 * w.high, 2 * w.low, w.exponent - 1}
	}
	return w
}
