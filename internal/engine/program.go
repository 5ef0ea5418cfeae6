package engine

import (
	"cmp"
	"errors"
	"io"
	"math"

	"github.com/gpuarray/gpuarray/backend"
	"github.com/gpuarray/gpuarray/internal/cpuloop"
	"github.com/gpuarray/gpuarray/internal/errs"
	"github.com/gpuarray/gpuarray/internal/gpucode"
	"github.com/gpuarray/gpuarray/internal/layout"
	"github.com/gpuarray/gpuarray/internal/lru"
	"github.com/gpuarray/gpuarray/internal/plan"
)

const (
	// defaultCacheSize is how many compiled kernels are kept for their own sake. Cached programs may have
	// twice as many steps, and keep those steps' kernels too.
	defaultCacheSize = 256
	// lightWork is the most instructions times points that count as light for Queue.submit.
	lightWork = 1 << 18
)

// A program is a plan made ready for a device.
type program struct {
	steps  []step
	temps  []int
	light  bool
	custom bool // a step is
	users  int  // the cache, and each call in progress
}

type step struct {
	kernel  backend.Kernel
	module  *module                                  // nil for a Go kernel
	library func(backend.Queue, []backend.Arg) error // in place of both
	grid    backend.Grid
	buffers []plan.Operand
	outputs int // the last of buffers
	scalars []plan.Scalar
	words   []uint64
	custom  bool // it calls a user's function
}

// A module is one generated source, which many programs may share.
type module struct {
	source string
	users  int           // the cache, and each step
	ready  chan struct{} // closed once the rest is set
	driver backend.Module
	kernel backend.Kernel
	err    error
}

// programs caches a device's programs by request, and its modules by source.
type programs struct {
	dev     *Device
	gpu     *gpucode.Target // nil if the device runs Go
	planned plan.Device
	cache   *lru.Cache[*program]
	recent  *lru.Cache[*module]
	modules map[string]*module
	unused  []io.Closer // modules and libraries to be closed, which may wait for the device
}

func (ps *programs) init(d *Device, config Config) error {
	size := cmp.Or(config.CacheSize, defaultCacheSize)
	*ps = programs{
		dev: d, cache: lru.New(2*size, ps.release), recent: lru.New(size, ps.releaseModule),
		modules: map[string]*module{}, planned: plan.Device{Info: d.info},
	}
	if !config.NoLibraries {
		ps.planned.Libraries = d.driver
	}
	if d.info.Language != backend.Go {
		if _, ok := d.driver.(backend.Compiler); !ok {
			return errs.New(errs.ErrUnsupported, "device %s neither runs Go nor has a compiler", d.Name())
		}
		ps.gpu = gpucode.NewTarget(d.info, config.Checks)
	}
	return nil
}

// get returns the program for a request, to be released. If it is not cached, get lets go of the mutex.
func (ps *programs) get(r *plan.Request) (*program, error) {
	if p, ok := ps.cache.Get(r.Key); ok {
		p.users++
		return p, nil
	}
	if !ps.dev.info.Float64 && r.UsesFloat64() {
		return nil, ps.dev.noFloat64()
	}
	p := &program{users: 1}
	var sources []string
	err := ps.dev.unlocked(func() (err error) {
		sources, err = ps.generate(p, r)
		return err
	})
	if err != nil {
		return nil, err
	}
	return ps.finish(p, r.Key, sources)
}

// finish compiles the sources of a program's steps, if they have any, and caches it. It lets go of the mutex.
func (ps *programs) finish(p *program, key []byte, sources []string) (_ *program, err error) {
	for i := 0; i < len(sources) && err == nil; i++ {
		if s := &p.steps[i]; sources[i] != "" {
			s.module, err = ps.compile(sources[i])
			s.kernel = s.module.kernel
		}
	}
	if err != nil {
		ps.release(p)
		return nil, err
	}
	p.users++
	ps.cache.Put(key, p, max(len(p.steps), 1))
	return p, nil
}

// generate plans p, and returns the source of each step if the device needs any. It needs no mutex.
func (ps *programs) generate(p *program, r *plan.Request) (sources []string, err error) {
	var target plan.Target = cpuloop.Target{}
	if ps.gpu != nil {
		target = ps.gpu
	}
	built, err := plan.Build(r, target, ps.planned)
	if err != nil {
		return nil, err
	}
	p.temps = built.Temps
	work := 0.0
	for _, k := range built.Kernels {
		s, source, err := ps.newStep(k)
		if err != nil {
			return nil, err
		}
		if work += float64(layout.Size(k.Dims)) * float64(len(k.Code)); s.custom || k.Stage != nil {
			work = math.Inf(1)
		}
		p.steps, p.custom, sources = append(p.steps, s), p.custom || s.custom, append(sources, source)
	}
	p.light = work <= lightWork
	return sources, nil
}

// newStep needs no mutex. It returns the source of the step's kernel, if that is still to be compiled.
func (ps *programs) newStep(k *plan.Kernel) (s step, source string, err error) {
	s = step{buffers: k.Buffers(), outputs: len(k.Outputs), scalars: k.Scalars, custom: k.IsCustom()}
	if ps.gpu != nil && (k.Stage == nil || k.Stage.Library == nil) {
		code, err := ps.gpu.Generate(k)
		if err != nil {
			return s, "", err
		}
		s.grid, s.words, source = code.Grid, code.Words, code.Source
	} else if k.Stage == nil {
		f, groups := cpuloop.New(k)
		s.kernel, s.grid = f, backend.Line(groups, 1)
	}
	if stage := k.Stage; stage != nil {
		s.kernel, s.library, s.grid = stage.Go, stage.Library, stage.Grid
		for _, n := range stage.Numbers {
			s.words = append(s.words, uint64(n.Value))
		}
	}
	return s, source, nil
}

// compile returns the module for a source, to be released even if it failed. It lets go of the mutex.
// However many goroutines want a source, one compiles it.
func (ps *programs) compile(source string) (*module, error) {
	d := ps.dev
	m, known := ps.modules[source]
	if !known {
		m = &module{source: source, ready: make(chan struct{})}
		ps.modules[source] = m
	}
	m.users++
	unused := ps.unused
	ps.unused = nil
	err := d.unlocked(func() error {
		if !known {
			m.build(d.driver.(backend.Compiler))
			d.compiles.Add(1)
		}
		<-m.ready
		return errors.Join(m.err, closeAll(unused))
	})
	if _, cached := ps.recent.Get([]byte(source)); !cached && m.err == nil {
		m.users++
		ps.recent.Put([]byte(source), m, 1)
	}
	return m, err
}

func (m *module) build(compiler backend.Compiler) {
	defer close(m.ready)
	if m.driver, m.err = compiler.Compile(m.source); m.err == nil {
		m.kernel, m.err = m.driver.Kernel(gpucode.Entry)
	} else {
		m.driver = nil
	}
}

func (ps *programs) release(p *program) {
	if p.users--; p.users > 0 {
		return
	}
	for _, s := range p.steps {
		if s.module != nil {
			ps.releaseModule(s.module)
		}
	}
}

func (ps *programs) releaseModule(m *module) {
	if m.users--; m.users > 0 {
		return
	}
	delete(ps.modules, m.source)
	if m.driver != nil {
		ps.unused = append(ps.unused, m.driver)
	}
}

func (ps *programs) close() error {
	ps.cache.Clear()
	ps.recent.Clear()
	defer func() { ps.unused = nil }()
	return closeAll(ps.unused)
}

// closeUnused may let go of the mutex.
func (ps *programs) closeUnused() error {
	unused := ps.unused
	ps.unused = nil
	return ps.dev.unlocked(func() error { return closeAll(unused) })
}

func closeAll(modules []io.Closer) error {
	var failures []error
	for _, m := range modules {
		failures = append(failures, m.Close())
	}
	return errors.Join(failures...)
}
