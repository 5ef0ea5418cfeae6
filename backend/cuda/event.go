package cuda

import (
	"cmp"
	"sync"
	"unsafe"
)

// An event may be recorded again while a stream still waits for it: the wait is for the earlier record.
type event struct {
	dev    *device
	pool   *eventPool
	handle uintptr
	relay  *relay // whose launches up to sent include its record
	sent   uint64
}

// recorded waits for that, before which the driver would answer for an earlier record.
func (e *event) recorded() error { return e.relay.await(e.sent) }

func (e *event) Reached() (bool, error) {
	if e.relay.issued.Load() < e.sent {
		return false, nil
	}
	if err := e.recorded(); err != nil {
		return true, err
	}
	result := e.dev.quick(cu.eventQuery, e.handle)
	if int32(result) == errorNotReady {
		return false, nil
	}
	return true, failure(cu.eventQuery, result)
}

func (e *event) Wait() error {
	if err := e.recorded(); err != nil {
		return err
	}
	return failure(cu.eventSynchronize, e.dev.quick(cu.eventSynchronize, e.handle))
}

func (e *event) Release() {
	_ = e.recorded() // or else that record might follow the next; a failure is the queue's to report
	e.pool.mu.Lock()
	defer e.pool.mu.Unlock()
	e.pool.idle = append(e.pool.idle, e)
}

// An eventPool keeps released events for use again. All of one pool's have the same flags.
type eventPool struct {
	mu   sync.Mutex
	idle []*event
}

func (p *eventPool) take(d *device, flags uintptr) (*event, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if last := len(p.idle) - 1; last >= 0 {
		e := p.idle[last]
		p.idle = p.idle[:last]
		return e, nil
	}
	e := &event{dev: d, pool: p}
	return e, d.call(cu.eventCreate, uintptr(unsafe.Pointer(&e.handle)), flags)
}

func (p *eventPool) close() (err error) {
	for _, e := range p.idle {
		err = cmp.Or(err, e.dev.call(cu.eventDestroy, e.handle))
	}
	return err
}
