package cuda

import (
	"cmp"
	"fmt"
	"sync/atomic"
	"unsafe"

	"github.com/gpuarray/gpuarray/backend"
	"github.com/gpuarray/gpuarray/internal/dl"
)

type module struct {
	dev    *device
	handle uintptr
}

type kernel struct {
	name     string
	function uintptr
	accepted atomic.Int64 // the group size with which the driver last launched it
}

func (k *kernel) Name() string { return k.name }

func (d *device) Compile(source string) (backend.Module, error) {
	image, err := d.compiler.Compile(source)
	if err != nil {
		return nil, err
	}
	m := &module{dev: d}
	if err := d.call(cu.moduleLoadData, uintptr(unsafe.Pointer(&m.handle)), uintptr(unsafe.Pointer(&image[0]))); err != nil {
		return nil, err
	}
	return m, nil
}

func (m *module) Kernel(name string) (backend.Kernel, error) {
	k := &kernel{name: name}
	err := m.dev.call(cu.moduleGetFunction,
		uintptr(unsafe.Pointer(&k.function)), m.handle, uintptr(unsafe.Pointer(dl.CString(name))))
	if err != nil {
		return nil, fmt.Errorf("kernel %q: %w", name, err)
	}
	return k, nil
}

// Close waits for the context, since the driver does not promise that a queued launch outlives its module.
func (m *module) Close() error {
	for q := range m.dev.queues.Range {
		q.(*queue).relay.wait()
	}
	return cmp.Or(m.dev.call(cu.ctxSynchronize), m.dev.call(cu.moduleUnload, m.handle))
}
