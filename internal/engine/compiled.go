package engine

import (
	"errors"
	"io"

	"github.com/gpuarray/gpuarray/backend"
	"github.com/gpuarray/gpuarray/internal/gpucode"
	"github.com/gpuarray/gpuarray/internal/lru"
)

// A module is one generated source, which many programs may share.
type module struct {
	source string
	users  int           // the cache, and each step
	ready  chan struct{} // closed once the rest is set
	built  *artefact
	kernel backend.Kernel
	err    error
}

// modules caches a device's modules by source.
type modules struct {
	dev      *Device
	bySource map[string]*module
	recent   *lru.Cache[*module]
	unused   []io.Closer // modules and libraries to be closed, which may wait for the device
}

func (ms *modules) init(d *Device, size int) {
	*ms = modules{dev: d, bySource: map[string]*module{}, recent: lru.New(size, ms.release)}
	if d.info.Language != backend.Go {
		gpucode.Prepare()
	}
}

// get returns the module for a source, to be released even if it failed. It lets go of the mutex.
// However many goroutines want a source, one compiles it.
func (ms *modules) get(source string) (*module, error) {
	d := ms.dev
	m, known := ms.bySource[source]
	if !known {
		m = &module{source: source, ready: make(chan struct{})}
		ms.bySource[source] = m
	}
	m.users++
	unused := ms.unused
	ms.unused = nil
	err := d.unlocked(func() error {
		if !known {
			m.build(&d.archives)
		}
		<-m.ready
		return errors.Join(m.err, closeAll(unused))
	})
	if _, cached := ms.recent.Get([]byte(source)); !cached && m.err == nil {
		m.users++
		ms.recent.Put([]byte(source), m, 1)
	}
	return m, err
}

func (m *module) build(as *archives) {
	defer close(m.ready)
	m.built, m.kernel, m.err = as.module(m.source)
}

func (ms *modules) release(m *module) {
	if m.users--; m.users > 0 {
		return
	}
	delete(ms.bySource, m.source)
	if m.built == nil {
		return
	}
	if !ms.dev.closed {
		m.built.evicted()
	}
	ms.unused = append(ms.unused, m.built)
}

func (ms *modules) close() error {
	ms.recent.Clear()
	defer func() { ms.unused = nil }()
	return closeAll(ms.unused)
}

// closeUnused may let go of the mutex.
func (ms *modules) closeUnused() error {
	unused := ms.unused
	ms.unused = nil
	return ms.dev.unlocked(func() error { return closeAll(unused) })
}

func closeAll(modules []io.Closer) error {
	var failures []error
	for _, m := range modules {
		failures = append(failures, m.Close())
	}
	return errors.Join(failures...)
}
