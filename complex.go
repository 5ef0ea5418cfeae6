package gpuarray

import (
	"golang.org/x/exp/constraints"

	"github.com/gpuarray/gpuarray/internal/dtype"
	"github.com/gpuarray/gpuarray/internal/graph"
)

// Complex returns re + im·i, as the type that it is given: Complex[complex64](re, im).
func Complex[C constraints.Complex, F Float](re, im Operand[F]) Expr[C] {
	return exprOf[C](graph.NewComplex("Complex", dtype.Of[C](), nodeOf("Complex", re), nodeOf("Complex", im)))
}

// Real returns the real part, as the type that it is given: Real[float32](z).
func Real[F Float, C constraints.Complex](z Operand[C]) Expr[F] {
	return exprOf[F](graph.NewCast(dtype.Of[F](), graph.Operate("Real", "Real", nodeOf("Real", z))))
}

// Imag returns the imaginary part, like [Real].
func Imag[F Float, C constraints.Complex](z Operand[C]) Expr[F] {
	return exprOf[F](graph.NewCast(dtype.Of[F](), graph.Operate("Imag", "Imag", nodeOf("Imag", z))))
}

// Magnitude returns the distance from 0, like [Real]. It is NumPy's abs.
func Magnitude[F Float, C constraints.Complex](z Operand[C]) Expr[F] {
	re, im := parts("Magnitude", z)
	return exprOf[F](graph.NewCast(dtype.Of[F](), graph.Operate("Magnitude", "Hypot", re, im)))
}

// Angle returns the angle from the positive real axis, from -π to π, like [Real].
func Angle[F Float, C constraints.Complex](z Operand[C]) Expr[F] {
	re, im := parts("Angle", z)
	return exprOf[F](graph.NewCast(dtype.Of[F](), graph.Operate("Angle", "Atan2", im, re)))
}

// Conj returns z with the sign of its imaginary part reversed.
func Conj[C constraints.Complex](z Operand[C]) Expr[C] {
	re, im := parts("Conj", z)
	return exprOf[C](graph.NewComplex("Conj", dtype.Of[C](), re, graph.Operate("Conj", "Neg", im)))
}

// Polar returns the number of that magnitude and angle, as the type that it is given: Polar[complex64](r, θ).
func Polar[C constraints.Complex, F Float](magnitude, angle Operand[F]) Expr[C] {
	const name = "Polar"
	t := dtype.Of[C]()
	r, theta := graph.NewCast(t.Part(), nodeOf(name, magnitude)), graph.NewCast(t.Part(), nodeOf(name, angle))
	scaled := func(f string) *graph.Node { return graph.Operate(name, "Mul", r, graph.Operate(name, f, theta)) }
	return exprOf[C](graph.NewComplex(name, t, scaled("Cos"), scaled("Sin")))
}

func parts[C constraints.Complex](name string, z Operand[C]) (re, im *graph.Node) {
	n := nodeOf(name, z)
	return graph.Operate(name, "Real", n), graph.Operate(name, "Imag", n)
}
