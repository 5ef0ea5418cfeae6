package cuda

import (
	"cmp"
	"math"
	"runtime"
	"unsafe"

	"github.com/gpuarray/gpuarray/backend"
	"github.com/gpuarray/gpuarray/internal/errs"
	"github.com/gpuarray/gpuarray/internal/pages"
)

const (
	streamNonBlocking  = 1 // no order with the default stream, which other libraries use
	eventDisableTiming = 2
)

type queue struct {
	dev    *device
	stream uintptr

	// The arguments of the launch in progress, kept here so that they are on the heap.
	pointers, params []uintptr
}

func (d *device) NewQueue() (backend.Queue, error) {
	q, err := d.newQueue()
	if err != nil {
		return nil, err
	}
	return q, nil
}

func (d *device) newQueue() (*queue, error) {
	q := &queue{dev: d}
	return q, d.call(cu.streamCreate, uintptr(unsafe.Pointer(&q.stream)), streamNonBlocking)
}

func (q *queue) Write(dst backend.Buffer, offset int, src []byte) error {
	return q.dev.call(cu.memcpyHtoD, pointerOf(dst)+uintptr(offset), pages.Address(src), uintptr(len(src)), q.stream)
}

func (q *queue) Read(dst []byte, src backend.Buffer, offset int) error {
	return q.dev.call(cu.memcpyDtoH, pages.Address(dst), pointerOf(src)+uintptr(offset), uintptr(len(dst)), q.stream)
}

func (q *queue) Zero(dst backend.Buffer, size int) error {
	return q.dev.call(cu.memsetD8, pointerOf(dst), 0, uintptr(size), q.stream)
}

func (q *queue) Launch(k backend.Kernel, grid backend.Grid, args []backend.Arg) error {
	if grid.Groups > math.MaxInt32 {
		return errs.New(errs.ErrUnsupported, "%d groups are more than one launch can have", grid.Groups)
	}
	if len(q.params) <= len(args) {
		q.pointers, q.params = make([]uintptr, len(args)), make([]uintptr, len(args)+1)
	}
	for i, arg := range args {
		if arg.Buffer != nil {
			q.pointers[i] = pointerOf(arg.Buffer)
			q.params[i] = uintptr(unsafe.Pointer(&q.pointers[i]))
		} else {
			q.params[i] = pages.Address(arg.Value) // on the heap, having come through an interface
		}
	}
	result := q.dev.quick(cu.launchKernel, k.(*kernel).function,
		uintptr(grid.Groups), 1, 1, uintptr(grid.Threads), 1, 1, 0, q.stream, uintptr(unsafe.Pointer(&q.params[0])), 0)
	runtime.KeepAlive(args)
	return check(cu.launchKernel, result)
}

func (q *queue) Mark() (backend.Event, error) {
	e, err := q.dev.newEvent()
	if err != nil {
		return nil, err
	}
	if err := check(cu.eventRecord, q.dev.quick(cu.eventRecord, e.handle, q.stream)); err != nil {
		e.Release()
		return nil, err
	}
	return e, nil
}

func (q *queue) After(e backend.Event) error {
	return q.dev.call(cu.streamWaitEvent, q.stream, e.(*event).handle, 0)
}

func (q *queue) Close() error {
	return cmp.Or(q.dev.call(cu.streamSynchronize, q.stream), q.dev.call(cu.streamDestroy, q.stream))
}

// An event may be recorded again while a stream still waits for it: the wait is for the earlier record.
type event struct {
	dev    *device
	handle uintptr
}

func (d *device) newEvent() (*event, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if last := len(d.events) - 1; last >= 0 {
		e := d.events[last]
		d.events = d.events[:last]
		return e, nil
	}
	e := &event{dev: d}
	return e, d.call(cu.eventCreate, uintptr(unsafe.Pointer(&e.handle)), eventDisableTiming)
}

func (e *event) Reached() (bool, error) {
	result := e.dev.quick(cu.eventQuery, e.handle)
	if int32(result) == errorNotReady {
		return false, nil
	}
	return true, check(cu.eventQuery, result)
}

func (e *event) Wait() error {
	return check(cu.eventSynchronize, e.dev.quick(cu.eventSynchronize, e.handle))
}

func (e *event) Release() {
	e.dev.mu.Lock()
	defer e.dev.mu.Unlock()
	e.dev.events = append(e.dev.events, e)
}
