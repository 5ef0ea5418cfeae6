package cpuloop

import (
	"github.com/gpuarray/gpuarray/backend"
	"github.com/gpuarray/gpuarray/internal/dtype"
	"github.com/gpuarray/gpuarray/internal/op"
)

// share returns how many positions along the folded axes make one part.
func share(inner int) int {
	if inner == 1 {
		return maxTurns * block // a block is summed pairwise, and so takes one turn
	}
	return maxTurns
}

// A fold sees its points as (outer, folded, inner), and works through them in units, each of which fills one
// block of accumulators at most.
type fold struct {
	*program
	outer, folded, inner int
}

func newFold(p *program) (backend.Func, int) {
	f := &fold{program: p}
	f.outer, f.folded, f.inner = p.Extents()

	switch {
	case f.inner > 1:
		return p.inGroups(f.outer*f.Fold.Parts*ceilDiv(f.inner, block), min(f.folded, maxTurns)*min(f.inner, block), f.across)
	case f.folded > block:
		return p.inGroups(f.outer*f.Fold.Parts, min(f.folded, share(1)), f.alongLong)
	}
	return p.inGroups(ceilDiv(f.outer, block/f.folded), block, f.alongShort)
}

// alongShort folds as many whole rows as fit a block.
func (f *fold) alongShort(m *machine, unit int) {
	first := unit * (block / f.folded)
	rows := min(block/f.folded, f.outer-first)
	acc := m.accumulators(rows)
	f.along(m, acc, first*f.folded, rows*f.folded)
	m.finish(acc, first)
}

// alongLong folds one part of one row.
func (f *fold) alongLong(m *machine, unit int) {
	row, from := unit/f.Fold.Parts, unit%f.Fold.Parts*share(1)
	acc := m.accumulators(1)
	for at, end := from, min(from+share(1), f.folded); at < end; at += block {
		f.along(m, acc, row*f.folded+at, min(block, end-at))
	}
	m.finish(acc, unit)
}

// across folds one part of a block of columns.
func (f *fold) across(m *machine, unit int) {
	blocks := ceilDiv(f.inner, block)
	slab, column := unit/blocks, unit%blocks*block
	outer, from := slab/f.Fold.Parts, slab%f.Fold.Parts*maxTurns
	width, rows := min(block, f.inner-column), max(block/f.inner, 1)
	acc := m.accumulators(width)
	for row, end := from, min(from+maxTurns, f.folded); row < end; row += rows {
		m.advance(acc, f.Fold.Across, (outer*f.folded+row)*f.inner+column, min(rows, end-row)*width)
	}
	m.finish(acc, slab*f.inner+column)
}

type accumulators struct {
	values  []byte
	indices []int64
}

func (m *machine) accumulators(n int) accumulators {
	acc := accumulators{values: m.block(m.registers, n, m.Fold.Type)}
	fill(acc.values, m.Fold.Identity, m.Fold.Type)
	if m.Fold.Picks() {
		acc.indices = dtype.Slice[int64](m.block(m.registers+1, n, dtype.Int64))
		clear(acc.indices)
	}
	return acc
}

// positions are those of a block's points.
var positions = func() (p [block]int64) {
	for i := range p {
		p[i] = int64(i)
	}
	return p
}()

// along is advance for whole runs. If they are long and the fold picks, it works out only the winners' indices.
func (f *fold) along(m *machine, acc accumulators, at, n int) {
	last := len(f.Code) - 1
	if !f.Fold.Picks() || f.folded < longRow || f.inputs[f.Code[last].Index].arg >= 0 {
		m.advance(acc, f.Fold.Along, at, n)
		return
	}
	m.run(0, last, at, n, nil)
	winners := dtype.Slice[int64](m.block(m.registers+2, len(acc.indices), dtype.Int64))
	for i := range winners {
		winners[i] = -1
	}
	f.Fold.Along(acc.values, winners, m.values[f.Results[0]], positions[:n])
	for i, winner := range winners {
		if winner >= 0 {
			acc.indices[i] = int64(f.inputs[f.Code[last].Index].Place(at + int(winner)))
		}
	}
}

func (m *machine) advance(acc accumulators, fold op.Fold, at, n int) {
	m.run(0, len(m.Code), at, n, nil)
	var indices []int64
	if m.Fold.Picks() {
		indices = dtype.Slice[int64](m.values[m.Results[1]])
	}
	fold(acc.values, acc.indices, m.values[m.Results[0]], indices)
}

// finish stores the accumulators from a position of the outputs on.
func (m *machine) finish(acc accumulators, at int) {
	f := m.Fold
	if f.Parts == 1 && f.Divide != nil {
		divisor := m.block(m.registers+2, len(acc.values)/f.Type.Size(), f.Type)
		fill(divisor, f.Divisor(), f.Type)
		f.Divide.Loop(acc.values, acc.values, divisor, nil)
	}
	if f.Parts > 1 || !f.Picks() {
		m.outputs[0].scatter(m, at, acc.values)
	}
	if f.Picks() {
		m.outputs[len(m.outputs)-1].scatter(m, at, dtype.Bytes(acc.indices))
	}
}
