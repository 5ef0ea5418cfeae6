package raw

import (
	ga "github.com/gpuarray/gpuarray"
	"github.com/gpuarray/gpuarray/backend"
)

// WithGo and AdoptGo are for the test's own backend, whose language is Go.

func WithGo[On Target](on On, windows []Window, fn func(Handles) error) error {
	return with("WithGo", backend.Go, on, windows, fn)
}

func AdoptGo(dev *ga.Device, object uintptr, shape ga.Shape, opts ...ga.Option) (*ga.Array[int32], error) {
	return adopt[int32]("AdoptGo", backend.Go, dev, backend.Handle{Object: object}, shape, opts)
}
