package raw

import (
	"slices"

	ga "github.com/gpuarray/gpuarray"
	"github.com/gpuarray/gpuarray/backend"
	"github.com/gpuarray/gpuarray/internal/dtype"
	"github.com/gpuarray/gpuarray/internal/engine"
	"github.com/gpuarray/gpuarray/internal/errs"
	"github.com/gpuarray/gpuarray/internal/handle"
	"github.com/gpuarray/gpuarray/internal/layout"
)

// AdoptCUDA returns an array over device or managed memory that other code allocated in the device's primary
// context, from the CUdeviceptr pointer on. It is packed in row-major order, unless strides say how many elements
// apart the neighbours along each axis lie. A queue as the target is the one on which the array is written.
//
// The memory stays its owner's, and is never freed or reused. The owner's earlier work on it must be done. From then
// on the owner uses it only through [WithCUDA], until the array or its device is closed, which waits for all work on it.
//
// The driver is asked first. Memory that it does not know, of the host or of another context, or not aligned to the
// size of a T, gives [ga.ErrUnsupported]; too little gives [ga.ErrShape]; and an array's gives [ga.ErrMapped].
func AdoptCUDA[T ga.Element, On Target](on On, pointer uintptr, shape ga.Shape, strides ...int) (*ga.Array[T], error) {
	return adopt[T]("AdoptCUDA", backend.CUDA, on, backend.Handle{Pointer: pointer}, shape, strides)
}

// AdoptOpenCL is [AdoptCUDA] for a cl_mem in the device's context, which [WithOpenCL] gives. It must be a buffer or
// a sub-buffer that kernels and the host may read and write. The array starts at its first byte, and retains it
// until Close. OpenCL cannot always tell that an object is invalid, so passing one is undefined.
func AdoptOpenCL[T ga.Element, On Target](on On, object uintptr, shape ga.Shape, strides ...int) (*ga.Array[T], error) {
	return adopt[T]("AdoptOpenCL", backend.OpenCL, on, backend.Handle{Object: object}, shape, strides)
}

func adopt[T ga.Element, On Target](
	op string, language backend.Language, on On, h backend.Handle, shape ga.Shape, strides []int,
) (*ga.Array[T], error) {
	d, q, err := resolve(on, language)
	if err == nil {
		err = layout.Check(shape)
	}
	if err != nil {
		return nil, errs.In(op, err)
	}
	if len(strides) == 0 {
		strides = nil
	}
	n, err := d.Adopt(engine.Spec{Type: dtype.Of[T](), Shape: slices.Clone(shape), Queue: q}, h, strides)
	if err != nil {
		return nil, errs.In(op, err)
	}
	return (*ga.Array[T])(handle.ArrayOf[T](n)), nil
}
