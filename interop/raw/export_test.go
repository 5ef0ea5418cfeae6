package raw

import (
	ga "github.com/gpuarray/gpuarray"
	"github.com/gpuarray/gpuarray/backend"
)

// WithGo and AdoptGo are for the test's own backend, whose language is Go.

func WithGo[T Target](on T, windows []Window, fn func(Handles) error) error {
	return with("WithGo", backend.Go, on, windows, fn)
}

func AdoptGo[On Target](on On, object uintptr, shape ga.Shape, strides ...int) (*ga.Array[int32], error) {
	return adopt[int32]("AdoptGo", backend.Go, on, backend.Handle{Object: object}, shape, strides)
}
