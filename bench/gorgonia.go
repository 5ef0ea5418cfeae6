package main

import (
	"math"

	"gorgonia.org/tensor"
)

// gorgonia computes with gorgonia.org/tensor, in place wherever an intermediate result allows. It has no scan or sort.
func gorgonia(w workload, data hostData) (func() error, func() result) {
	var in []tensor.Tensor
	for i, o := range w.Operands {
		in = append(in, tensor.New(tensor.WithShape(o.Shape...), tensor.WithBacking(data[i][:o.size()])))
	}
	var (
		x, y    = in[0], in[len(in)-1]
		inPlace = tensor.UseUnsafe()
		failure error
	)
	do := func(t tensor.Tensor, err error) tensor.Tensor {
		if err != nil {
			failure = err
			return x.Clone().(tensor.Tensor)
		}
		return t
	}
	slice := func(rows, columns tensor.Slice) tensor.Tensor { return tensor.Materialize(do(x.Slice(rows, columns))) }
	compute := map[string]func() tensor.Tensor{
		"axpy": func() tensor.Tensor { return do(tensor.Add(do(tensor.Mul(x, float32(2))), y, inPlace)) },
		"x+y":  func() tensor.Tensor { return do(tensor.Add(x, y)) },
		"Black-Scholes": func() tensor.Tensor {
			normal := func(d tensor.Tensor) tensor.Tensor {
				return do(d.Apply(func(v float32) float32 { return float32(0.5 * (1 + math.Erf(0.70710678*float64(v)))) }, inPlace))
			}
			spot, strike, years := in[0], in[1], in[2]
			spread := do(tensor.Mul(do(tensor.Sqrt(years)), float32(0.3), inPlace))
			d1 := do(tensor.Add(do(tensor.Log(do(tensor.Div(spot, strike)), inPlace)), do(tensor.Mul(years, float32(0.065))), inPlace))
			d1 = do(tensor.Div(d1, spread, inPlace))
			paid := do(tensor.Mul(do(tensor.Exp(do(tensor.Mul(years, float32(-0.02))), inPlace)), strike, inPlace))
			paid = do(tensor.Mul(paid, normal(do(tensor.Sub(d1, spread))), inPlace))
			return do(tensor.Sub(do(tensor.Mul(normal(d1), spot, inPlace)), paid, inPlace))
		},
		"sum":                 func() tensor.Tensor { return do(tensor.Sum(x)) },
		"squared differences": func() tensor.Tensor { return do(tensor.Sum(do(tensor.Square(do(tensor.Sub(x, y)), inPlace)))) },
		"argmax":              func() tensor.Tensor { return do(tensor.Argmax(x, tensor.AllAxes)) },
		"sum on axis 0":       func() tensor.Tensor { return do(tensor.Sum(x, 0)) },
		"sum on axis 1":       func() tensor.Tensor { return do(tensor.Sum(x, 1)) },
		"softmax":             func() tensor.Tensor { return do(tensor.SoftMax(x, 1)) },
		"transpose":           func() tensor.Tensor { return do(tensor.Transpose(x)) },
		"matrix product":      func() tensor.Tensor { return do(tensor.MatMul(x, y)) },
		"Jacobi stencil": func() tensor.Tensor {
			n := x.Shape()[0]
			before, inner, after := tensor.S(0, n-2), tensor.S(1, n-1), tensor.S(2, n)
			sum := slice(before, inner)
			for _, term := range []tensor.Tensor{slice(after, inner), slice(inner, before), slice(inner, after)} {
				sum = do(tensor.Add(sum, term, inPlace))
			}
			return do(tensor.Mul(sum, float32(0.25), inPlace))
		},
	}[w.Formula]
	if compute == nil {
		return nil, nil
	}
	var last tensor.Tensor
	return func() error { last = compute(); return failure }, func() result {
		switch v := last.Data().(type) {
		case int:
			return result{nil, func(int) float64 { return float64(v) }}
		case float32:
			return resultOf([]float32{v})
		}
		return resultOf(last.Data().([]float32), last.Shape()...)
	}
}
