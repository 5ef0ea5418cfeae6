package engine

import (
	"errors"
	"math/bits"
	"runtime"
	"slices"

	"github.com/gpuarray/gpuarray/backend"
	"github.com/gpuarray/gpuarray/internal/errs"
	"github.com/gpuarray/gpuarray/internal/pages"
)

const (
	// maxSpare is the most blocks kept for reuse.
	maxSpare = 8192
	// maxBusy is how many spare blocks of a class may be passed over because other queues still use them.
	// Past that, or past an eighth of the memory, waiting is better than growing.
	maxBusy = 256
)

// A pool keeps the blocks that arrays are done with, so that a steady loop asks the driver for nothing.
// A block may come back while queued work still uses it; its history orders its next use.
type pool struct {
	dev          *Device
	device, host budget
	spare        []*block // oldest first
	managed      int      // bytes held in Managed blocks
	liveBytes    int      // of open arrays
	allocations  int64
	exact        bool // no size is rounded up
}

// A budget counts the bytes in one kind of physical memory.
type budget struct {
	limit, spareLimit int
	held, spare       int // all blocks, and the spare ones among them
	collectAt         int // the bytes in use that call for a collection
}

func (p *pool) init(d *Device, limit int) {
	p.dev = d
	p.device.limit, p.host.limit = d.info.Memory, pages.Usable()
	for _, b := range []*budget{&p.device, &p.host} {
		b.spareLimit = b.limit / 8 // other programs need the host's memory
		if b == &p.device && !d.info.Integrated {
			b.spareLimit = b.limit / 2
		}
		if limit > 0 {
			b.limit = min(b.limit, limit)
		}
		b.collectAt = b.limit / 8
	}
}

func (p *pool) budget(s backend.Storage) *budget {
	if !p.dev.info.Integrated && (s == backend.HostPointer || s == backend.MappedPinned) {
		return &p.host
	}
	return &p.device
}

// roundUp returns the size of the blocks that serve a request: at most 3% more, above a small minimum.
func roundUp(size int) int {
	step := min(max(1<<bits.Len(uint(size))>>6, 256), 2<<20)
	return (size + step - 1) / step * step
}

// get returns a block of at least c.size bytes, for work on q, or for the host if q is nil.
func (p *pool) get(c class, q *Queue) (*block, error) {
	budget := p.budget(c.storage)
	largest := min(budget.limit, p.dev.info.MaxAlloc)
	if c.size > largest {
		return nil, errs.New(errs.ErrOutOfMemory, "%d bytes are more than the %d that one array on %s can have",
			c.size, largest, p.dev.Name())
	}
	asked := c.size
	if !p.exact {
		c.size = min(roundUp(c.size), largest)
	}
	enough := min(max(budget.limit/8/c.size, 2), maxBusy)
	if b := p.take(c, q, enough); b != nil {
		return b, nil
	}

	// Go's collector does not feel device memory, so its pace is set here.
	if budget.held-budget.spare+c.size > budget.collectAt {
		p.collect()
		budget.collectAt = max(budget.limit/8, 2*(budget.held-budget.spare+c.size))
		if b := p.take(c, q, enough); b != nil {
			return b, nil
		}
	}
	b, err := p.grow(c)
	if !errors.Is(err, errs.ErrOutOfMemory) {
		return b, err
	}

	// Each remedy costs more than the last: those that wait hold up every other call on the device.
	p.collect()
	p.trim(budget, 0)
	runtime.GC() // on the CPU, what was freed is Go's own memory
	if b, err = p.grow(c); !errors.Is(err, errs.ErrOutOfMemory) {
		return b, err
	}
	if b := p.take(c, q, 1); b != nil {
		return b, nil
	}
	if len(p.spare) > 0 {
		if err := p.drain(); err != nil {
			return nil, err
		}
		runtime.GC()
		b, err = p.grow(c)
	}
	if errors.Is(err, errs.ErrOutOfMemory) {
		err = errs.New(errs.ErrOutOfMemory, "no room for %d bytes on %s, where arrays hold %d: %w",
			asked, p.dev.Name(), budget.held, err)
	}
	return b, err
}

// take returns the newest spare block that is idle or, if there are enough busy ones, the oldest of those.
func (p *pool) take(c class, q *Queue, enough int) *block {
	found, busy := -1, 0
	for i, b := range slices.Backward(p.spare) {
		if b.class != c {
			continue
		}
		if b.history.idleFor(q) {
			found = i
			break
		}
		if busy++; busy >= enough {
			found = i
		}
	}
	if found < 0 {
		return nil
	}
	return p.remove(found)
}

func (p *pool) remove(i int) *block {
	b := p.spare[i]
	p.spare = slices.Delete(p.spare, i, i+1)
	p.budget(b.storage).spare -= b.size
	return b
}

func (p *pool) grow(c class) (*block, error) {
	budget := p.budget(c.storage)
	if budget.held+c.size > budget.limit {
		return nil, errs.New(errs.ErrOutOfMemory, "the limit is %d", budget.limit)
	}
	if c.storage == backend.Managed {
		// The driver would grant it, and the GPU could then hang. Managed memory takes room only once it
		// is touched, so all of it is counted as still to come.
		free, err := p.dev.driver.(backend.Meter).FreeMemory()
		if err != nil {
			return nil, p.dev.check(err)
		}
		if p.managed+c.size > free {
			return nil, errs.New(errs.ErrOutOfMemory, "only %d bytes are free for managed memory", max(free-p.managed, 0))
		}
	}
	b, err := p.dev.newBlock(c)
	if err == nil {
		p.count(c, c.size)
		budget.spareLimit = max(budget.spareLimit, budget.held-budget.spare) // what one round of a loop may need
		p.allocations++
	}
	return b, err
}

func (p *pool) count(c class, change int) {
	p.budget(c.storage).held += change
	if c.storage == backend.Managed {
		p.managed += change
	}
}

// put takes a block back, and frees the oldest idle ones that there is no room for.
func (p *pool) put(b *block) {
	b.history.forget()
	budget := p.budget(b.storage)
	budget.spare += b.size
	p.spare = append(p.spare, b)
	p.trim(budget, budget.spareLimit)
}

// trim frees a budget's idle blocks, oldest first, until its spare ones take no more than limit.
func (p *pool) trim(budget *budget, limit int) {
	for i := 0; i < len(p.spare) && (budget.spare > limit || len(p.spare) > maxSpare); {
		if old := p.spare[i]; p.budget(old.storage) == budget && old.history.idleFor(nil) {
			_ = p.free(p.remove(i)) // the array's owner can do nothing about it, and a failed device is noted
		} else {
			i++
		}
	}
}

func (p *pool) free(b *block) error {
	p.count(b.class, -b.size)
	return p.dev.check(b.free())
}

// drain frees every spare block, waiting for those that are busy.
func (p *pool) drain() error {
	var failures []error
	for len(p.spare) > 0 {
		for _, u := range p.spare[len(p.spare)-1].history {
			if err := u.queue.awaitLocked(u.last()); err != nil {
				return err
			}
		}
		failures = append(failures, p.free(p.remove(len(p.spare)-1)))
	}
	return errors.Join(failures...)
}

// collect takes back the blocks of arrays that nothing reaches. Their cleanups have seldom run when the
// collector returns, but their weak pointers are clear.
func (p *pool) collect() {
	runtime.GC()
	for l := range p.dev.leases {
		if l.holder.Value() == nil {
			l.end()
		}
	}
}
