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
	dev          *device
	handle       uintptr  // the one in use
	plain, timed uintptr  // the second is 0 until it is needed
	event        *uintptr // that the next command is to have, if it is timed

	global, local [3]uintptr // of the launch in progress, kept here so that they are on the heap
}

func (d *device) NewQueue() (backend.Queue, error) {
	handle, err := d.newQueue(0)
	if err != nil {
		return nil, err
	}
	return &queue{dev: d, handle: handle, plain: handle}, nil
}

func (q *queue) Write(dst backend.Buffer, offset int, src []byte) error {
	if err := q.prepare(); err != nil {
		return err
	}
	return dst.(memory).write(q, offset, src)
}

func (q *queue) Read(dst []byte, src backend.Buffer, offset int) error {
	if err := q.prepare(); err != nil {
		return err
	}
	return src.(memory).read(q, offset, dst)
}

func (q *queue) Zero(dst backend.Buffer, size int) error {
	if err := q.prepare(); err != nil {
		return err
	}
	return dst.(memory).zero(q, size)
}

func (q *queue) Launch(k backend.Kernel, grid backend.Grid, args []backend.Arg) error {
	if err := q.prepare(); err != nil {
		return err
	}
	for axis, threads := range grid.Threads {
		q.global[axis], q.local[axis] = uintptr(grid.Groups[axis]*threads), uintptr(threads)
	}
	q.dev.shared.gate.RLock()
	defer q.dev.shared.gate.RUnlock()
	return k.(*kernel).launch(q, grid.Shared, args)
}

func (q *queue) Mark() (backend.Event, error) {
	e, err := mark(q.handle)
	if err != nil {
		return nil, err
	}
	return e, nil
}

// mark flushes, or else the work might never start, and another queue could wait for the event for ever.
func mark(queue uintptr) (*event, error) {
	e := new(event)
	if err := call(cl.marker, queue, 0, 0, uintptr(unsafe.Pointer(&e.handle))); err != nil {
		return nil, lost(err)
	}
	if err := call(cl.flush, queue); err != nil {
		e.Release()
		return nil, lost(err)
	}
	return e, nil
}

func (q *queue) After(e backend.Event) error { return e.(*event).holdBack(q.handle) }

func (q *queue) Close() (err error) {
	for _, handle := range [...]uintptr{q.plain, q.timed} {
		if handle != 0 {
			err = errors.Join(err, finish(handle), q.dev.releaseQueue(handle))
		}
	}
	return err
}

func finish(queue uintptr) error { return lost(call(cl.finish, queue)) }

type event struct{ handle uintptr }

// holdBack makes later work on a driver's queue wait for e.
func (e *event) holdBack(queue uintptr) error {
	return call(cl.barrier, queue, 1, uintptr(unsafe.Pointer(&e.handle)), 0)
}

func (e *event) Reached() (bool, error) {
	status, err := query[int32](cl.getEventInfo, e.handle, eventStatus)
	if err != nil || status > complete {
		return false, lost(err)
	}
	return true, lost(check(cl.getEventInfo, status))
}

func (e *event) Wait() error {
	return lost(call(cl.waitForEvents, 1, uintptr(unsafe.Pointer(&e.handle))))
}

func (e *event) Release() { cl.releaseEvent.Quick(e.handle) }
