package opencl

import (
	"errors"
	"sync"
	"unsafe"

	"github.com/gpuarray/gpuarray/backend"
	"github.com/gpuarray/gpuarray/internal/errs"
	"github.com/gpuarray/gpuarray/internal/pages"
)

const memFineGrain = 1 << 10

// An svm is an allocation of shared virtual memory: fine-grained if the device has that, else coarse.
type svm struct {
	dev     *device
	address uintptr
	fine    bool

	// A coarse allocation is mapped or not as a whole, so maps that overlap share one of the driver's.
	mu   sync.Mutex
	maps int
}

func (d *device) AllocIn(_ backend.Storage, size int, _ bool) (backend.HostBuffer, error) {
	s := &svm{dev: d, fine: d.info.FineSVM}
	flags := uintptr(memReadWrite)
	if s.fine {
		flags |= memFineGrain
	}
	if s.address = cl.svmAlloc.Call(d.context, flags, uintptr(size), 0); s.address == 0 {
		return nil, errs.New(errs.ErrOutOfMemory, "clSVMAlloc refused %d bytes", size)
	}
	return s, nil
}

// Inspect makes a buffer over the pointer, since only a buffer can be asked whether it is SVM.
func (s *svm) Inspect() (facts backend.Facts, err error) {
	const memUsesSVM = 0x1109
	handle, err := create(cl.createBuffer, s.dev.context, memReadWrite|memUseHostPtr, 1, s.address)
	if err != nil {
		return facts, err
	}
	uses, err := query[uint32](cl.getMemObjectInfo, handle, memUsesSVM)
	if uses != 0 {
		facts.Storage = backend.SVM
	}
	return facts, errors.Join(err, call(cl.releaseMemObject, handle))
}

func (s *svm) Free() error {
	cl.svmFree.Call(s.dev.context, s.address)
	return nil
}

func (s *svm) Sharing() backend.Sharing {
	if s.fine {
		return backend.Coherent
	}
	return backend.ReadShared
}

func (s *svm) Map(offset, size int, access backend.Access) ([]byte, error) {
	address := s.address + uintptr(offset)
	if !s.fine {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.maps == 0 {
			if err := call(cl.svmMap, s.dev.service, blocking, mapFlags(access), address, uintptr(size), 0, 0, 0); err != nil {
				return nil, err
			}
		}
		s.maps++
	}
	return pages.At(address, size), nil
}

func (s *svm) Unmap(mapped []byte) error {
	if s.fine {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.maps--; s.maps > 0 {
		return nil
	}
	if err := call(cl.svmUnmap, s.dev.service, pages.Address(mapped), 0, 0, 0); err != nil {
		return err
	}
	return finish(s.dev.service)
}

func (s *svm) write(queue uintptr, offset int, src []byte) error {
	return call(cl.svmCopy, queue, 0, s.address+uintptr(offset), pages.Address(src), uintptr(len(src)), 0, 0, 0)
}

func (s *svm) read(queue uintptr, offset int, dst []byte) error {
	return call(cl.svmCopy, queue, 0, pages.Address(dst), s.address+uintptr(offset), uintptr(len(dst)), 0, 0, 0)
}

func (s *svm) fill(queue uintptr, offset, size int, pattern []byte) error {
	return call(cl.svmFill, queue, s.address+uintptr(offset),
		uintptr(unsafe.Pointer(&pattern[0])), uintptr(len(pattern)), uintptr(size), 0, 0, 0)
}

func (s *svm) bind(kernel uintptr, index int) error {
	return check(cl.setKernelArgSVM, int32(cl.setKernelArgSVM.Quick(kernel, uintptr(index), s.address)))
}
