package engine

import (
	"errors"
	"runtime"
	"sync"

	"github.com/gpuarray/gpuarray/backend"
	"github.com/gpuarray/gpuarray/internal/errs"
	"github.com/gpuarray/gpuarray/internal/pages"
)

// A class is what makes blocks interchangeable.
type class struct {
	storage                   backend.Storage // never SubBuffer, whose parents are DeviceLocal
	writeCombined, pageLocked bool
	size                      int
}

// A block is one allocation by the driver.
type block struct {
	class
	buffer  backend.Buffer
	history history

	host    []byte // behind a HostPointer block
	pinner  *runtime.Pinner
	release func([]byte) error // of host, if it is neither the user's nor on Go's heap
	lockErr error              // why host is not page-locked, although that was asked for
}

// pinned keeps the blocks whose host memory a driver knows, even if their device is dropped unclosed:
// collecting a Pinner that still pins is a panic.
var pinned sync.Map

// newBlock asks the driver for memory.
func (d *Device) newBlock(c class) (*block, error) {
	b := &block{class: c}
	var err error
	switch c.storage {
	case backend.DeviceLocal:
		b.buffer, err = d.driver.Alloc(c.size)
	case backend.HostPointer:
		err = d.ownPages(b)
	default:
		b.buffer, err = d.driver.(backend.Allocator).AllocIn(c.storage, c.size, c.writeCombined)
	}
	if err != nil {
		return nil, d.check(err)
	}
	return b, nil
}

// ownPages makes b a HostPointer block over pages of its own.
func (d *Device) ownPages(b *block) error {
	var host []byte
	if d.info.Language == backend.Go && !d.info.GPU {
		host = pages.OnHeap(b.size) // where the race detector sees it
	} else {
		var err error
		if host, err = pages.Alloc(b.size); err != nil {
			return errs.New(errs.ErrOutOfMemory, "the system refused %d bytes: %w", b.size, err)
		}
		b.release = pages.Free
	}
	if b.pageLocked {
		b.lockErr = pages.Lock(host)
	}
	return d.wrapHost(b, host)
}

// wrapHost makes b a HostPointer block over host. If it fails, it frees b.
func (d *Device) wrapHost(b *block, host []byte) error {
	b.host = host
	if d.info.Language != backend.Go {
		b.pinner = new(runtime.Pinner)
		b.pinner.Pin(&host[0])
		pinned.Store(b, nil)
	}
	buffer, err := d.driver.(backend.Wrapper).Wrap(host)
	if err != nil {
		return errors.Join(err, b.free())
	}
	b.buffer = buffer
	return nil
}

// free gives an idle block back to the driver.
func (b *block) free() error {
	var failures []error
	if b.buffer != nil {
		failures = append(failures, b.buffer.Free())
	}
	if b.pinner != nil {
		b.pinner.Unpin()
		pinned.Delete(b)
	}
	if b.pageLocked && b.lockErr == nil {
		failures = append(failures, pages.Unlock(b.host))
	}
	if b.release != nil {
		failures = append(failures, b.release(b.host))
	}
	return errors.Join(failures...)
}
