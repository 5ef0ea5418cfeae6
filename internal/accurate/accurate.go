// Package accurate mends the functions of package math where those are far off: mostly at the ends of float64's range.
package accurate

import (
	"math"
	"math/big"
	"sync"
)

// On amd64, math.Exp overflows from 709.44 on, and math.Log takes a subnormal number for a normal one.
const (
	largePower  = 709
	leastNormal = 0x1p-1022
)

// Exp returns e to the power x.
func Exp(x float64) float64 {
	if x > largePower {
		return math.Exp(x-1) * math.E
	}
	return math.Exp(x)
}

// Expm1 returns e to the power x, less 1.
func Expm1(x float64) float64 {
	if x > largePower {
		return Exp(x)
	}
	return math.Expm1(x)
}

// Cosh returns the hyperbolic cosine.
func Cosh(x float64) float64 {
	if size := math.Abs(x); size > largePower {
		return math.Exp(size-2) * (math.E * math.E / 2)
	}
	return math.Cosh(x)
}

// Sinh returns the hyperbolic sine.
func Sinh(x float64) float64 {
	if math.Abs(x) > largePower {
		return math.Copysign(Cosh(x), x)
	}
	return math.Sinh(x)
}

// Log returns the natural logarithm.
func Log(x float64) float64 {
	if 0 < x && x < leastNormal {
		return math.Log(x*0x1p64) - 64*math.Ln2
	}
	return math.Log(x)
}

// Log2 returns the binary logarithm. Just above 1, package math takes it for the difference of two numbers near 1.
func Log2(x float64) float64 {
	if 1 < x && x < 2 {
		return math.Log(x) / math.Ln2
	}
	return math.Log2(x)
}

// Log10 returns the decimal logarithm.
func Log10(x float64) float64 {
	if 0 < x && x < leastNormal {
		return Log(x) / math.Ln10
	}
	return math.Log10(x)
}

// From largeAngle on, package math reduces an angle with an absolute error of 10⁻¹⁶, which is many units in the last
// place of a small result.
const largeAngle = 1 << 29

// Sin returns the sine.
func Sin(x float64) float64 {
	s := math.Sin(x)
	if math.Abs(x) >= largeAngle && math.Abs(s) < 0.5 {
		return math.Copysign(math.Sin(offAxis(x)), s)
	}
	return s
}

// Cos returns the cosine.
func Cos(x float64) float64 {
	c := math.Cos(x)
	if math.Abs(x) >= largeAngle && math.Abs(c) < 0.5 {
		return math.Copysign(math.Sin(offAxis(x)), c)
	}
	return c
}

// Tan returns the tangent.
func Tan(x float64) float64 {
	if math.Abs(x) >= largeAngle {
		return Sin(x) / Cos(x)
	}
	return math.Tan(x)
}

// places is enough binary places of π for the largest float64 to leave an exact remainder.
const places = 1200

// quarterTurn is π/2, times 2 to the power places, by Machin's formula.
var quarterTurn = sync.OnceValue(func() *big.Int {
	sum := new(big.Int)
	for _, arctan := range []struct{ times, of int64 }{{8, 5}, {-2, 239}} {
		power := new(big.Int).Lsh(big.NewInt(arctan.times*arctan.of), places)
		for n := int64(1); power.Sign() != 0; n += 2 {
			power.Quo(power, big.NewInt(arctan.of*arctan.of))
			sum.Add(sum, new(big.Int).Quo(power, big.NewInt(n)))
			power.Neg(power)
		}
	}
	return sum
})

// offAxis returns the distance from a finite angle to the nearest multiple of π/2.
func offAxis(x float64) float64 {
	scaled, _ := new(big.Float).SetMantExp(big.NewFloat(x), places).Int(nil)
	past := scaled.Mod(scaled, quarterTurn())
	if short := new(big.Int).Sub(quarterTurn(), past); short.Cmp(past) < 0 {
		past = short
	}
	distance, _ := new(big.Float).SetMantExp(new(big.Float).SetInt(past), -places).Float64()
	return distance
}
