// Package cuda is the backend for NVIDIA's GPUs. It loads the driver and NVRTC at run time, so building it
// needs no toolkit. It works in the primary context, which it shares with other libraries in the process.
//
// The environment variable GPUARRAY_NVRTC names the NVRTC library, in place of the search for one.
package cuda

import (
	"errors"
	"fmt"
	"sync"
	"unsafe"

	"github.com/gpuarray/gpuarray/backend"
	"github.com/gpuarray/gpuarray/internal/dl"
	"github.com/gpuarray/gpuarray/internal/errs"
	"github.com/gpuarray/gpuarray/internal/nvrtc"
)

// Values of CUdevice_attribute.
const (
	attrMaxThreadsPerBlock = 1
	attrMaxShared          = 8
	attrClockRate          = 13
	attrMultiprocessors    = 16
	attrIntegrated         = 18
	attrCanMapHostMemory   = 19
	attrMajor              = 75
	attrMinor              = 76
	attrManagedMemory      = 83
	attrConcurrentManaged  = 89
	attrMaxSharedOptIn     = 97
	attrHostRegister       = 99
)

type device struct {
	handle, context   uintptr
	info              backend.Info
	driver            int // its version of CUDA, such as 13000
	compiler          *nvrtc.Compiler
	report            backend.Report
	concurrentManaged bool

	queues sync.Map // of each open *queue
	blas   blasHandles
	belongings
	fft    lazyFFT
	clock  clock
	events eventPool
}

// OpenBest opens the GPU with the most arithmetic power.
func OpenBest() (backend.Device, error) { return Open(bestIndex()) }

func bestIndex() int {
	n, _ := count() // whoever gets device 0 meets the error again
	best, most := 0, 0
	for index := range n {
		if d, err := get(index); err == nil {
			if power := d.attribute(attrMultiprocessors) * d.attribute(attrClockRate); power > most {
				best, most = index, power
			}
		}
	}
	return best
}

// Open opens the GPU that the driver numbers index. If that, the driver or NVRTC is missing, the error matches
// [backend.ErrUnsupported] and says which.
func Open(index int) (backend.Device, error) {
	d, err := get(index)
	if err != nil {
		return nil, err
	}
	if d.compiler, err = nvrtc.Find(d.capability(), d.driver); err != nil {
		return nil, err
	}
	if err := d.describe(index); err != nil {
		return nil, err
	}
	d.compiler.WarmUp() // while the context is made, which takes longer
	if err := call(cu.primaryCtxRetain, uintptr(unsafe.Pointer(&d.context)), d.handle); err != nil {
		return nil, err
	}
	return d, nil
}

func count() (int, error) {
	if err := load(); err != nil {
		return 0, err
	}
	var n int32
	err := call(cu.deviceGetCount, uintptr(unsafe.Pointer(&n)))
	return int(n), err
}

func get(index int) (*device, error) {
	n, err := count()
	if err != nil {
		return nil, err
	}
	if index < 0 || index >= n {
		return nil, errs.New(errs.ErrUnsupported, "there is no CUDA device %d: the driver lists %d", index, n)
	}
	var handle int32
	err = call(cu.deviceGet, uintptr(unsafe.Pointer(&handle)), uintptr(index))
	return &device{handle: uintptr(handle), driver: driverVersion(), report: func(_, _, _ string) {}}, err
}

// driverVersion returns 0 if the driver does not say.
func driverVersion() int {
	var version int32
	if call(cu.driverGetVersion, uintptr(unsafe.Pointer(&version))) != nil {
		return 0
	}
	return int(version)
}

// capability returns the compute capability, such as 90.
func (d *device) capability() int { return 10*d.attribute(attrMajor) + d.attribute(attrMinor) }

// attribute returns 0 for one that the driver does not know.
func (d *device) attribute(which uintptr) int {
	var value int32
	if call(cu.deviceGetAttribute, uintptr(unsafe.Pointer(&value)), which, d.handle) != nil {
		return 0
	}
	return int(value)
}

func (d *device) describe(index int) error {
	var (
		name   [256]byte
		memory uintptr
	)
	err := errors.Join(
		call(cu.deviceGetName, uintptr(unsafe.Pointer(&name)), uintptr(len(name)), d.handle),
		call(cu.deviceTotalMem, uintptr(unsafe.Pointer(&memory)), d.handle))
	integrated := d.attribute(attrIntegrated) != 0
	d.info = backend.Info{
		Name: fmt.Sprint("cuda:", index), Model: dl.GoString(name[:]), GPU: true, Language: backend.CUDA,
		Memory: int(memory), MaxAlloc: int(memory), Float64: true,
		Units: d.attribute(attrMultiprocessors), MaxGroup: d.attribute(attrMaxThreadsPerBlock), MaxArgumentBytes: 4096,
		MaxShared: max(d.attribute(attrMaxShared), d.attribute(attrMaxSharedOptIn)), ArgumentOffsets: true,
		Storages: []backend.Storage{backend.SubBuffer}, Alignment: 256, ForwardProgress: true,
		Integrated: integrated, PinnedUncached: integrated && d.capability() < 72, // I/O coherence came with Xavier
	}
	if d.attribute(attrCanMapHostMemory) != 0 {
		d.info.Storages = append(d.info.Storages, backend.MappedPinned)
		if d.attribute(attrHostRegister) != 0 {
			d.info.Storages = append(d.info.Storages, backend.HostPointer)
		}
	}
	if d.attribute(attrManagedMemory) != 0 {
		d.info.Storages = append(d.info.Storages, backend.Managed)
		d.concurrentManaged = d.attribute(attrConcurrentManaged) != 0
	}
	return err
}

func (d *device) Info() backend.Info { return d.info }

// ReportTo implements [backend.Reporter].
func (d *device) ReportTo(report backend.Report) { d.report = report }

func (d *device) Close() error {
	err := errors.Join(d.release(d), d.clock.close(), d.events.close())
	return errors.Join(err, call(cu.primaryCtxRelease, d.handle))
}
