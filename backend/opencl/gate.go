package opencl

import (
	"errors"
	"sync"
)

// A gate can keep every kernel of a context from running. PoCL 3 needs that while it makes a binary, which loads a
// second copy of each kernel: a launch that ends meanwhile releases the wrong copy, and an assertion ends the process.
type gate struct {
	sync.RWMutex // is read-locked to queue a launch
	queues       map[uintptr]struct{}
}

// newQueue makes a driver's queue for kernels, to be given to releaseQueue.
func (d *device) newQueue(properties uintptr) (uintptr, error) {
	queue, err := create(cl.createQueue, d.context, d.id, properties)
	if err != nil {
		return 0, err
	}
	g := &d.shared.gate
	g.Lock()
	defer g.Unlock()
	if g.queues == nil {
		g.queues = map[uintptr]struct{}{}
	}
	g.queues[queue] = struct{}{}
	return queue, nil
}

func (d *device) releaseQueue(queue uintptr) error {
	g := &d.shared.gate
	g.Lock()
	defer g.Unlock()
	delete(g.queues, queue)
	return call(cl.releaseQueue, queue)
}

// shut calls f once the launches so far are done, and holds back others until it returns.
func (g *gate) shut(f func() error) (err error) {
	g.Lock()
	defer g.Unlock()
	for queue := range g.queues {
		err = errors.Join(err, finish(queue))
	}
	if err != nil {
		return err
	}
	return f()
}
