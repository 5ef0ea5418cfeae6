package opencl

import (
	"errors"
	"unsafe"

	"github.com/gpuarray/gpuarray/backend"
)

const (
	eventStatus = 0x11d3
	complete    = 0
)

type queue struct {
	handle        uintptr
	global, local [3]uintptr // of the launch in progress, kept here so that they are on the heap
}

func (d *device) NewQueue() (backend.Queue, error) {
	handle, err := create(cl.createQueue, d.context, d.id, 0)
	if err != nil {
		return nil, err
	}
	return &queue{handle: handle}, nil
}

func (q *queue) Write(dst backend.Buffer, offset int, src []byte) error {
	return dst.(memory).write(q.handle, offset, src)
}

func (q *queue) Read(dst []byte, src backend.Buffer, offset int) error {
	return src.(memory).read(q.handle, offset, dst)
}

func (q *queue) Zero(dst backend.Buffer, size int) error { return dst.(memory).zero(q.handle, size) }

func (q *queue) Launch(k backend.Kernel, grid backend.Grid, args []backend.Arg) error {
	for axis, threads := range grid.Threads {
		q.global[axis], q.local[axis] = uintptr(grid.Groups[axis]*threads), uintptr(threads)
	}
	return k.(*kernel).launch(q, grid.Shared, args)
}

// Mark flushes, or else the work might never start, and another queue could wait for the event for ever.
func (q *queue) Mark() (backend.Event, error) {
	e := new(event)
	if err := call(cl.marker, q.handle, 0, 0, uintptr(unsafe.Pointer(&e.handle))); err != nil {
		return nil, err
	}
	if err := call(cl.flush, q.handle); err != nil {
		e.Release()
		return nil, err
	}
	return e, nil
}

func (q *queue) After(e backend.Event) error {
	return call(cl.barrier, q.handle, 1, uintptr(unsafe.Pointer(&e.(*event).handle)), 0)
}

func (q *queue) Close() error { return errors.Join(finish(q.handle), call(cl.releaseQueue, q.handle)) }

func finish(queue uintptr) error { return failure(cl.finish, int32(cl.finish.Quick(queue))) }

type event struct{ handle uintptr }

func (e *event) Reached() (bool, error) {
	status, err := query[int32](cl.getEventInfo, e.handle, eventStatus)
	if err != nil || status > complete {
		return false, err
	}
	return true, failure(cl.getEventInfo, status)
}

func (e *event) Wait() error {
	return failure(cl.waitForEvents, int32(cl.waitForEvents.Call(1, uintptr(unsafe.Pointer(&e.handle)))))
}

func (e *event) Release() { cl.releaseEvent.Quick(e.handle) }
