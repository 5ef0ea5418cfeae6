// Package trial runs seeded random programs of writes, copies, maps and queues on a device, and checks each
// step against a plain Go model: the values, and which calls must be refused.
package trial

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	ga "github.com/gpuarray/gpuarray"
	"github.com/gpuarray/gpuarray/mapping"
)

// The arrays' shape. A row takes 512 bytes, the coarsest alignment known for sub-buffers.
const rows, columns = 12, 128

// A Trial is one random program.
type Trial struct {
	Storage ga.Storage // is required
	Wrapped bool       // the arrays wrap slices
	Cuts    []Cut      // that its windows are made by
	Seed    uint64
	Steps   int
}

type array struct {
	*ga.Array[int32]
	model, wrapped []int32
}

// An open is a map that the program holds across steps.
type open struct {
	window
	mapping *mapping.Mapping[int32]
}

type program struct {
	Trial
	rng    *rand.Rand
	arrays []*array
	queues []*ga.Queue
	opens  []open
	reads  []window // of the MapRead scopes that the program is inside
}

// Run returns the first departure from the model.
func (t Trial) Run(dev *ga.Device) (err error) {
	p := &program{Trial: t, rng: rand.New(rand.NewPCG(t.Seed, uint64(t.Storage)))}
	defer func() { err = errors.Join(err, p.end(err == nil)) }()
	if err := p.begin(dev); err != nil {
		return err
	}
	for i := range t.Steps {
		if err := p.step(); err != nil {
			return fmt.Errorf("seed %d, step %d: %w", t.Seed, i, err)
		}
	}
	return nil
}

func (p *program) begin(dev *ga.Device) error {
	for range 3 {
		q, err := dev.NewQueue()
		if err != nil {
			return err
		}
		p.queues = append(p.queues, q)
	}
	for range 2 {
		a := &array{model: p.values(rows * columns)}
		build, data := ga.FromSlice[int32], a.model
		if p.Wrapped { // with no particular alignment
			a.wrapped = append(make([]int32, 1, 1<<14), a.model...)[1:]
			build, data = ga.Wrap[int32], a.wrapped
		}
		var err error
		if a.Array, err = build(dev, data, ga.Shape{rows, columns}, ga.Require(p.Storage)); err != nil {
			return err
		}
		p.arrays = append(p.arrays, a)
		if got, err := a.Placement(); err != nil || got.Storage != p.Storage {
			return errors.Join(fmt.Errorf("the array got %+v, not %s", got, p.Storage), err)
		}
	}
	return nil
}

func (p *program) end(check bool) error {
	var failures []error
	for _, o := range p.opens {
		failures = append(failures, o.mapping.Unmap())
	}
	for _, a := range p.arrays {
		final := a.wrapped
		if !p.Wrapped {
			final = make([]int32, len(a.model))
			failures = append(failures, a.CopyTo(final))
		}
		failures = append(failures, a.Close())
		if check {
			failures = append(failures, compare("at the end", final, a.model))
		}
	}
	for _, q := range p.queues {
		failures = append(failures, q.Close())
	}
	return errors.Join(failures...)
}

func (p *program) values(n int) []int32 {
	values := make([]int32, n)
	for i := range values {
		values[i] = p.rng.Int32()
	}
	return values
}

func compare(what string, got, want []int32) error {
	if len(got) != len(want) {
		return fmt.Errorf("%s: got %d elements, want %d", what, len(got), len(want))
	}
	for i := range want {
		if got[i] != want[i] {
			return fmt.Errorf("%s: element %d is %d, want %d", what, i, got[i], want[i])
		}
	}
	return nil
}

// expect checks a call's error against the open maps, and if the call went through, calls then.
func (p *program) expect(what string, err error, written, read *window, then func() error) error {
	conflict := written != nil && slices.ContainsFunc(p.reads, written.meets)
	for _, w := range []*window{written, read} {
		conflict = conflict || w != nil && slices.ContainsFunc(p.opens, func(o open) bool { return w.meets(o.window) })
	}
	switch {
	case conflict && errors.Is(err, ga.ErrMapped):
		return nil
	case conflict:
		return errors.Join(fmt.Errorf("%s conflicts with an open map, but was not refused", what), err)
	case err != nil:
		return fmt.Errorf("%s: %w", what, err)
	}
	return then()
}

func (p *program) step() error {
	w, other := p.windows()
	queued := w.tile.On(p.queues[p.rng.IntN(len(p.queues))])
	values := p.values(len(w.places))
	switch p.rng.IntN(13) {
	case 0:
		return p.expect("Fill", queued.Fill(values[0]), &w, nil, func() error {
			return w.store(slices.Repeat(values[:1], len(values)))
		})
	case 1, 2, 3, 4, 5:
		err := queued.Set(ga.Add(ga.Scale(values[0]|1, other.tile), w.tile))
		return p.expect("Set", err, &w, &other, func() error {
			sums := w.load()
			for i, v := range other.load() {
				sums[i] += (values[0] | 1) * v
			}
			return w.store(sums)
		})
	case 6:
		sent := slices.Clone(values)
		err := w.tile.CopyFrom(sent)
		clear(sent)
		return p.expect("CopyFrom", err, &w, nil, func() error { return w.store(values) })
	case 7:
		return p.expect("CopyTo", w.tile.CopyTo(values), nil, &w, func() error { return compare("CopyTo", values, w.load()) })
	case 8:
		return p.mapRead(w)
	case 9:
		return p.beginMap(w, values)
	default:
		return p.unmap()
	}
}

// mapRead takes further steps inside the scope, which must not change what it sees.
func (p *program) mapRead(w window) error {
	var inside error
	err := w.tile.MapRead(func(r mapping.Reader[int32]) error {
		inside = p.expect("MapRead", nil, nil, &w, func() error { return nil })
		p.reads = append(p.reads, w)
		defer func() { p.reads = p.reads[:len(p.reads)-1] }()
		for i := 0; i < 2 && inside == nil; i++ {
			inside = p.step()
		}
		got := make([]int32, r.Len())
		inside = errors.Join(inside, r.CopyTo(got), compare("MapRead", got, w.load()))
		return nil
	})
	if err == nil {
		return inside
	}
	return p.expect("MapRead", err, nil, &w, nil)
}

func (p *program) beginMap(w window, values []int32) error {
	mode, want := mapping.ReadWrite, w.load()
	if p.rng.IntN(3) == 0 {
		mode, want = mapping.WriteOnly, make([]int32, len(want))
	}
	m, err := w.tile.BeginMap(mode)
	failure := p.expect("BeginMap", err, &w, nil, func() error {
		data := m.Data()
		if err := compare("BeginMap", data, want); err != nil {
			return err
		}
		copy(data, values[:len(values)/2])
		return w.store(data)
	})
	if err == nil {
		p.opens = append(p.opens, open{w, m})
	}
	return failure
}

func (p *program) unmap() error {
	if len(p.opens) == 0 {
		return nil
	}
	i := p.rng.IntN(len(p.opens))
	o := p.opens[i]
	p.opens = slices.Delete(p.opens, i, i+1)
	return errors.Join(compare("an open map", o.mapping.Data(), o.load()), o.mapping.Unmap())
}
