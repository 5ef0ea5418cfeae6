package kernel_test

import (
	"math"
	"math/cmplx"
	"testing"

	"golang.org/x/exp/constraints"

	ga "github.com/gpuarray/gpuarray"
	"github.com/gpuarray/gpuarray/kernel"
)

type phasor struct {
	turns int8
	z     complex64
	w     complex128
}

func parts(z complex64) (float32, float32) { return imag(z), real(z) }

//gpuarray:kernel
func spin(t kernel.Thread, p phasor, k complex128, x kernel.In[complex64], y kernel.Out[complex128]) {
	i, part := t.Global(0), kernel.Shared[complex64](t, 2)
	part[i] = x.At(i)
	t.Barrier()
	var sum complex64
	for _, z := range part {
		sum += z
	}
	z := complex(parts(x.At(i)))
	for range p.turns {
		z *= 1i
	}
	z--
	y.Set2(i, 0, complex128(z))
	y.Set2(i, 1, complex128(-sum/p.z)+p.w-k)
	y.Set2(i, 2, complex(float64(real(z)), 0.5)/2)
	switch z {
	case -2 + 2i:
		y.Set2(i, 3, 1)
	default:
		if p == (phasor{1, 2i, 3}) && z != 0 {
			y.Set2(i, 3, -1e300i)
		}
	}
}

func TestComplexNumbersPassThroughAKernel(t *testing.T) {
	everywhere(t, func(t *testing.T, dev *ga.Device) {
		x, y := vector[complex64](t, dev, 9, 1+2i, 3-4i).Slice(ga.From(1)), zeroed[complex128](t, dev, 2, 4)
		ok(t, spinLaunch(ga.Grid(2).Group(2), phasor{1, 2i, 3}, 1i, x.View(), y.Tile()))
		holds(t, "y", y, -2+2i, 4+1i, -1+0.25i, 1, -4-4i, 4+1i, -2+0.25i, -1e300i)
	})
}

type field interface {
	constraints.Float | constraints.Complex
}

//gpuarray:func
func rational[T field](x, y T) (r T) {
	if x == y || x != x*1 {
		return r
	}
	r++
	return T(x*y) - T(0.5/x) + r //nolint:unconvert // it rounds the product
}

//gpuarray:func
func rotate[To, From constraints.Complex](z From) To { return To(z) * (0.5 - 2i) }

//gpuarray:func
func either[T ga.Element](a, b T) T {
	var zero T
	if a != zero {
		return a
	}
	return b
}

func TestTypeParametersStandForComplexNumbersAndHalves(t *testing.T) {
	everywhere(t, func(t *testing.T, dev *ga.Device) {
		z := vector[complex64](t, dev, 1i, 2, 0)
		holds(t, "complex", rationalExpr(z.Slice(ga.To(2)), ga.Const[complex64](2)), 1+2.5i, 0)
		holds(t, "real", rationalExpr(vector[float32](t, dev, 4, 2), ga.Const[float32](2)), 8.875, 0)
		holds(t, "converted", rotateExpr[complex128](z), 2+0.5i, 1-4i, 0)
		holds(t, "any element", eitherExpr(z, ga.Const[complex64](7)), 1i, 2, 7)
		holdsValues(t, "a half", eitherExpr(vector(t, dev, halves[ga.BFloat16](0, 3)...), ga.Const(ga.Of[ga.BFloat16](7))), 7, 3)
	})
}

const cmplxFunctions = 19

func allOfCmplx(z, w complex128) [cmplxFunctions]complex128 {
	return [...]complex128{
		cmplx.Conj(z), cmplx.Exp(z), cmplx.Log(z), cmplx.Log10(z), cmplx.Sqrt(z), cmplx.Pow(z, w),
		cmplx.Sin(z), cmplx.Cos(z), cmplx.Tan(z), cmplx.Sinh(z), cmplx.Cosh(z), cmplx.Tanh(z),
		complex(cmplx.Abs(z), cmplx.Phase(z)), complex(cmplx.Polar(z)), cmplx.Rect(real(z), imag(z)), cmplx.Inf(), cmplx.NaN(),
		complex(number[float64](cmplx.IsInf(z)), number[float64](cmplx.IsNaN(z))), z / w,
	}
}

//gpuarray:kernel
func tabulateCmplx(t kernel.Thread, z, w kernel.In[complex128], out kernel.Out[complex128]) {
	if i := t.Global(0); i < z.Len() {
		for j, v := range allOfCmplx(z.At(i), w.At(i)) {
			out.Set2(i, j, v)
		}
	}
}

// nearComplex allows each finite part an error in proportion to the larger one.
func nearComplex(got, want complex128) bool {
	allowed := 0.0
	if !cmplx.IsInf(want) && !cmplx.IsNaN(want) {
		allowed = 1e-12 * cmplx.Abs(want)
	}
	near := func(a, b float64) bool {
		return a == b || math.IsNaN(a) && math.IsNaN(b) || !math.IsInf(b, 0) && math.Abs(a-b) <= max(allowed, 1e-12*math.Abs(b))
	}
	return near(real(got), real(want)) && near(imag(got), imag(want))
}

func TestPackageCmplxAgreesWithItsTranslation(t *testing.T) {
	values := []float64{0, math.Copysign(0, -1), 1e-200, 0.3, -1, 1.5, -7.25, 40, math.Inf(1), math.Inf(-1), math.NaN()}
	var zs, ws []complex128
	for _, re := range values {
		for _, im := range values {
			for _, w := range []complex128{0, 2, -1, -0.5 + 1i} {
				zs, ws = append(zs, complex(re, im)), append(ws, w)
			}
		}
	}
	everywhere(t, func(t *testing.T, dev *ga.Device) {
		out := zeroed[complex128](t, dev, len(zs), cmplxFunctions)
		ok(t, tabulateCmplxLaunch(ga.Grid(len(zs)), vector(t, dev, zs...).View(), vector(t, dev, ws...).View(), out.Tile()))
		all := made(ga.ToSlice(out))(t)
		for i, z := range zs {
			for j, want := range allOfCmplx(z, ws[i]) {
				if got := all[i*cmplxFunctions+j]; !nearComplex(got, want) {
					t.Errorf("function %d of %v and %v: got %v, want %v", j, z, ws[i], got, want)
				}
			}
		}
	})
}
