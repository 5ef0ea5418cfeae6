package gpuarray

import (
	"github.com/gpuarray/gpuarray/internal/dtype"
	"github.com/gpuarray/gpuarray/internal/errs"
)

// Symbol returns a CUDA module's __device__ or __constant__ variable, as a vector of as many T as it holds.
// The name may be qualified, as in "tables::gamma". A missing name, a size that is no multiple of T's, and a
// second T for one variable give [ErrSignature].
//
// It is a Tile like any other. A launch of any of the module's kernels counts as reading all its __constant__
// variables and writing all the others. Whatever writes a __constant__ works on a copy, which is then copied back.
func Symbol[T Element](m *Module, name string) (Tile[T], error) {
	core, err := m.core(name)
	if err != nil {
		return Tile[T]{}, errs.In("Symbol", err)
	}
	n, err := core.Symbol(name, dtype.Of[T]())
	if err != nil {
		return Tile[T]{}, errs.In("Symbol", err)
	}
	return tileOf[T](&window{Node: n}), nil
}
