package sorting

import (
	"slices"

	"github.com/gpuarray/gpuarray/backend"
	"github.com/gpuarray/gpuarray/internal/dtype"
	"github.com/gpuarray/gpuarray/internal/plan"
	"github.com/gpuarray/gpuarray/internal/routine"
)

// These bound the shares of one row, since each reads the counts of all. The result does not depend on how many.
const (
	sharesPerCore = 4
	maxShares     = 128
)

// A cpuPass cuts each row into shares, one for each group.
type cpuPass[W word] struct {
	job[W]
	pass
	shares  int
	buffers []plan.Buffer // those of scatter, of which count has the first two
}

func (j job[W]) passOnCPU(b *plan.Builder, p pass) {
	c := &cpuPass[W]{job: j, pass: p, shares: min(routine.CeilDiv(j.length, cachedLength), sharesPerCore*b.Units, maxShares)}
	counts := plan.Buffer{Name: "counts", Operand: b.Temp(dtype.Int64, j.rows, c.shares, digits)}
	reads, writes := j.moved(p)
	reads = slices.Insert(reads, 1, counts)
	c.buffers = slices.Concat(reads, writes)

	scatter := c.scatterValues
	if j.positions && j.wide {
		scatter = func(group int, args [][]byte) { scatterPositions[W, uint64](c, group, args) }
	} else if j.positions {
		scatter = func(group int, args [][]byte) { scatterPositions[W, uint32](c, group, args) }
	}
	grid := backend.Line(j.rows*c.shares, 1)
	b.Run(plan.Stage{Reads: reads[:1], Writes: reads[1:2], Grid: grid, Go: c.count})
	b.Run(plan.Stage{Reads: reads, Writes: writes, Grid: grid, Go: scatter})
}

// share returns a group's row, and its part of that.
func (c *cpuPass[W]) share(group int) (row, lo, hi int) {
	share := group % c.shares
	return group / c.shares, share * c.length / c.shares, (share + 1) * c.length / c.shares
}

// rowOf returns one row of the named buffer, whatever type it is declared as, or nil if the pass has none such.
func rowOf[T dtype.Element, W word](c *cpuPass[W], args [][]byte, name string, skip, row int) []T {
	i := slices.IndexFunc(c.buffers, func(b plan.Buffer) bool { return b.Name == name })
	if i < 0 {
		return nil
	}
	bytes, first := routine.Memory[byte](args, i)
	return dtype.Slice[T](bytes[first*c.buffers[i].Type.Size()+skip:])[row*c.length:][:c.length]
}

// counts returns those of each share of a row.
func (c *cpuPass[W]) counts(args [][]byte, row int) []int64 {
	return routine.Elements[int64](args, 1, (row+1)*c.shares*digits)[row*c.shares*digits:]
}

func (c *cpuPass[W]) count(group int, args [][]byte) {
	row, lo, hi := c.share(group)
	o, shift := c.order, uint(c.shift)
	var counts [digits]int64
	for _, v := range rowOf[W](c, args, "valuesIn", 0, row)[lo:hi] {
		counts[digit(o.key(v), shift)]++
	}
	copy(c.counts(args, row)[group%c.shares*digits:], counts[:])
}

// starts returns where in its row a group's first element with each digit goes.
func (c *cpuPass[W]) starts(group int, args [][]byte) (starts [digits]int64) {
	counts := c.counts(args, group/c.shares)
	var totals [digits]int64
	for share := range c.shares {
		if share == group%c.shares {
			starts = totals
		}
		for d, count := range counts[share*digits:][:digits] {
			totals[d] += count
		}
	}
	var below int64
	for d, total := range &totals {
		starts[d] += below
		below += total
	}
	return starts
}

func (c *cpuPass[W]) scatterValues(group int, args [][]byte) {
	row, lo, hi := c.share(group)
	o, shift, next := c.order, uint(c.shift), c.starts(group, args)
	out := rowOf[W](c, args, "valuesOut", 0, row)
	for _, v := range rowOf[W](c, args, "valuesIn", 0, row)[lo:hi] {
		d := digit(o.key(v), shift)
		at := next[d]
		out[at], next[d] = v, at+1
	}
}

func scatterPositions[W word, P uint32 | uint64](c *cpuPass[W], group int, args [][]byte) {
	row, lo, hi := c.share(group)
	o, shift, next := c.order, uint(c.shift), c.starts(group, args)
	from, values := rowOf[P](c, args, "positionsIn", c.from.skip, row), rowOf[W](c, args, "valuesOut", 0, row)
	var (
		positions []P
		result    []int64
	)
	if c.last {
		result = rowOf[int64](c, args, "positionsOut", 0, row)
	} else {
		positions = rowOf[P](c, args, "positionsOut", c.to.skip, row)
	}
	for i, v := range rowOf[W](c, args, "valuesIn", 0, row)[lo:hi] {
		d, position := digit(o.key(v), shift), P(lo+i)
		if from != nil {
			position = from[lo+i]
		}
		at := next[d]
		if next[d] = at + 1; result != nil {
			result[at] = int64(position)
		} else {
			values[at], positions[at] = v, position
		}
	}
}
