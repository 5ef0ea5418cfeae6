package fft

import (
	"github.com/gpuarray/gpuarray/internal/dtype"
	"github.com/gpuarray/gpuarray/internal/errs"
	"github.com/gpuarray/gpuarray/internal/graph"
)

// Frequencies returns that of each element of Forward, for n samples.
func Frequencies(name string, t dtype.Type, n int, spacing float64) *graph.Node {
	if failed := checkLength(name, n); failed != nil {
		return failed
	}
	k := graph.NewIota(dtype.Int64, n)
	rising := graph.Operate(name, "LessEqual", k, graph.Int((n-1)/2))
	return perUnit(name, t, graph.Operate(name, "Where", rising, k, graph.Operate(name, "Sub", k, graph.Int(n))), n, spacing)
}

// RealFrequencies returns that of each element of RealForward, for n samples.
func RealFrequencies(name string, t dtype.Type, n int, spacing float64) *graph.Node {
	if failed := checkLength(name, n); failed != nil {
		return failed
	}
	return perUnit(name, t, graph.NewIota(dtype.Int64, halved(n)), n, spacing)
}

// perUnit converts cycles in all n samples to cycles in one unit of their spacing.
func perUnit(name string, t dtype.Type, cycles *graph.Node, n int, spacing float64) *graph.Node {
	if spacing == 0 {
		return graph.Fail(name, errs.New(errs.ErrShape, "samples cannot have a spacing of 0"))
	}
	lowest := graph.Number(t.Computed(), 1/(float64(n)*spacing))
	return graph.NewCast(t, graph.Operate(name, "Mul", lowest, graph.NewCast(t.Computed(), cycles)))
}
