package gpuarray

import (
	"reflect"
	"sync"
	"unsafe"

	"github.com/gpuarray/gpuarray/internal/engine"
	"github.com/gpuarray/gpuarray/internal/errs"
	"github.com/gpuarray/gpuarray/internal/handle"
)

// A Kernel is an entry point of a [Module] whose parameters have been checked against Args.
type Kernel[Args any] struct {
	_      [0]*Args // so that no conversion changes Args, by whose offsets the fields are read
	core   *engine.Kernel
	fields []field // one for each parameter
}

// NewKernel finds a kernel by its name in the source, such as "scale", "filters::blur" or "sum<float>", and checks
// it against the struct Args, which has a field for each parameter, in order:
//
//	View[T]               for const T*
//	Tile[T] or *Array[T]  for T*, or const T*
//	a number or a bool    for the same type; in OpenCL, a bool is a uchar
//	nothing               for OpenCL's __local pointers: see [GridSpec.Shared]
//
// A [Float16] is OpenCL's half or CUDA's __half, a [BFloat16] is CUDA's __nv_bfloat16, and either may be an unsigned
// short. A complex64 is a float2, and a complex128 a double2, whose alignment the launch sees to.
//
// A void* takes any T. A mismatch gives [ErrSignature], and names the field.
func NewKernel[Args any](m *Module, name string) (*Kernel[Args], error) {
	module, err := m.core(name)
	if err != nil {
		return nil, errs.In("NewKernel", err)
	}
	k := new(Kernel[Args])
	if k.core, err = module.Kernel(name); err != nil {
		return nil, errs.In("NewKernel", err)
	}
	if k.fields, err = match(reflect.TypeFor[Args](), k.core.Parameters, module.Device().Info().Language); err != nil {
		return nil, errs.In("NewKernel", errs.About(name, err))
	}
	return k, nil
}

var launches = sync.Pool{New: func() any { return new(engine.Launch) }}

// Launch queues the kernel, and does not wait for it. It is ordered with other work like a Set.
//
// The kernel sees each window packed in row-major order, from index 0, at an address that is a multiple of 16.
// A window that is not so is copied for it, and back if it is a Tile. A View that shares elements with a Tile is a
// snapshot from before the launch; two Tiles that do give [ErrShape].
func (k *Kernel[Args]) Launch(grid GridSpec, args Args) error {
	if k == nil || k.core == nil {
		return errs.In("Launch", errs.Zero("kernel"))
	}
	l := launches.Get().(*engine.Launch)
	defer launches.Put(l)
	defer l.Reset()
	l.Grid = engine.Grid(grid)
	for i := range k.fields {
		f := &k.fields[i]
		at := unsafe.Add(unsafe.Pointer(&args), f.offset)
		var arg engine.Argument
		switch f.kind {
		case valueField:
			arg.From, arg.To = l.Append(unsafe.Slice((*byte)(at), f.elem.Size()))
		case arrayField: // whatever T is, an Array, a Tile and a View are one pointer to a window
			arg = (*handle.Window)((*(**Array[bool])(at)).Tile().window()).Argument("Launch", f.name, f.written)
		case tileField, viewField:
			arg = (*(**handle.Window)(at)).Argument("Launch", f.name, f.written)
		}
		l.Args = append(l.Args, arg)
	}
	return errs.In("Launch", k.core.Launch(l))
}
