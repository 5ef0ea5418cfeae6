package backendtest

import (
	"fmt"
	"slices"

	ga "github.com/gpuarray/gpuarray"
	"github.com/gpuarray/gpuarray/backend"
	"github.com/gpuarray/gpuarray/internal/layout"
	"github.com/gpuarray/gpuarray/internal/reference"
)

// programShapes lie on both sides of the sizes at which a device changes how it takes rows, tiles and borders.
var programShapes = [][]int{
	{}, {5}, {0, 3}, {3, 0}, {1, 7}, {7, 1}, {3, 4}, {6, 6}, {2, 3, 4}, {4, 4, 4}, {3, 1, 5}, {2, 2, 3, 2},
	{600, 2}, {33, 32}, {9, 127}, {9, 128}, {3, 513}, {2, 1024}, {2, 1025}, {2, 2050}, {16384}, {16385}, {33000},
	{63, 65}, {64, 64}, {17, 16, 17}, {8, 8, 8, 8}, {4100}, {8, 520},
	{127, 129}, {128, 128}, {15, 1100}, {1030, 16}, {33, 2, 260},
}

// testPrograms checks random assignments of random expressions against a model.
func testPrograms(c *check) {
	count := 12
	if c.info.Language == backend.Go {
		count = 30
	}
	if c.suite.Full {
		count *= 40
	}
	for i := range count {
		c.sample(fmt.Sprint(i), []func(*check){randomProgram[int32], randomProgram[int64], randomProgram[uint8]}[i%3])
	}
}

// An integer wraps, so that results do not depend on the order of a fold.
type integer interface{ uint8 | int32 | int64 }

// A program has all its operands and destinations in one array, so that they overlap in every way.
type program[T integer] struct {
	*check
	memory  *ga.Array[T]
	model   []T
	windows []placed[T]
	terms   []term[T]
}

// A placed window knows where its elements are in the program's memory.
type placed[T integer] struct {
	tile   ga.Tile[T]
	places reference.Tensor[int]
}

// A term is an expression, and what it comes to.
type term[T integer] struct {
	e    ga.Expr[T]
	want reference.Tensor[T]
}

func oneOf[T any](c *check, choices ...T) T { return choices[c.rng.IntN(len(choices))] }

func (c *check) oneIn(n int) bool { return c.rng.IntN(n) == 0 }

// randomProgram makes a few calls, either at once or by way of a recording.
func randomProgram[T integer](c *check) {
	shape := oneOf(c, programShapes...)
	data := random[T](c, -99, 99, 4*layout.Size(shape)+64)
	p := &program[T]{check: c, memory: upload(c, data), model: data.Data}
	calls := func(q *ga.Queue) {
		for range 1 + c.rng.IntN(2) {
			p.assign(q, shape)
		}
	}
	if c.oneIn(3) {
		r := c.record(calls)
		c.ok(r.Replay())
		c.ok(r.Close())
	} else {
		calls(c.queue())
	}
	holds(c, "the memory", p.memory, p.model...)
}

// assign makes one SetAll, on the device and on the model.
func (p *program[T]) assign(q *ga.Queue, shape []int) {
	p.terms = []term[T]{p.read(p.window(shape))}
	for range 1 + p.rng.IntN(oneOf(p.check, 3, 6, 12, 30)) {
		if t := p.grow(p.recent()); len(t.want.Data) <= len(p.model)/2 && len(t.want.Shape) <= 5 {
			p.ok(t.e.Err())
			p.terms = append(p.terms, t)
		}
	}

	var assignments []ga.Assignment
	written := make([]bool, len(p.model))
	for t := p.terms[len(p.terms)-1]; len(assignments) == 0 || p.oneIn(2); t = p.recent() {
		dst := p.window(t.want.Shape)
		if slices.ContainsFunc(dst.places.Data, func(place int) bool { return written[place] }) {
			continue
		}
		for i, place := range dst.places.Data {
			p.model[place], written[place] = t.want.Data[i], true
		}
		assignments = append(assignments, dst.tile.On(q).Assign(t.e))
	}
	plan, err := ga.ExplainAll(assignments...)
	p.ok(err)
	p.Cleanup(func() {
		if p.Failed() {
			p.Log(plan)
		}
	})
	p.ok(ga.SetAll(assignments...))
}

// recent returns a term, and mostly the latest.
func (p *program[T]) recent() term[T] {
	if p.oneIn(4) {
		return oneOf(p.check, p.terms...)
	}
	return p.terms[len(p.terms)-1]
}

// window returns one that the program has used before, or else a new one, which may be strided and transposed.
func (p *program[T]) window(shape []int) placed[T] {
	for _, w := range p.windows {
		if slices.Equal(w.places.Shape, shape) && p.oneIn(3) {
			return w
		}
	}
	order := reference.Steps(0, len(shape), 1)
	if p.oneIn(4) {
		order = p.rng.Perm(len(shape))
	}
	stored := make([]int, len(shape))
	for axis, from := range order {
		stored[from] = shape[axis]
	}
	axis, step := -1, oneOf(p.check, 1, 1, -1, 2)
	if layout.Size(shape) > 0 && len(shape) > 0 && p.oneIn(3) {
		axis = p.rng.IntN(len(shape))
	}
	whole := slices.Clone(stored)
	if axis >= 0 {
		whole[axis] = max(stored[axis]+1, stored[axis]*step)
	}
	size := layout.Size(whole)
	first := p.rng.IntN(len(p.model)-size+1) &^ oneOf(p.check, 0, 15)
	w := placed[T]{
		p.memory.Slice(ga.Range(first, first+size)).Reshape(whole...),
		reference.Map(reference.Count(whole...), func(i int) int { return first + i }),
	}
	if axis >= 0 {
		indices, start, stop := make([]ga.Index, axis+1), 0, stored[axis]*step
		if step < 0 {
			start, stop = stored[axis], 0
		}
		indices[axis] = ga.Range(start, stop).Step(step)
		w = placed[T]{w.tile.Slice(indices...), w.places.Take(axis, reference.Steps(start, stop, step))}
	}
	w = placed[T]{w.tile.Transpose(order...), w.places.Transpose(order...)}
	p.windows = append(p.windows, w)
	return w
}

func (p *program[T]) read(w placed[T]) term[T] {
	return term[T]{w.tile.Expr(), reference.Map(w.places, func(place int) T { return p.model[place] })}
}
