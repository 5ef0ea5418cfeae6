package scan

import (
	"slices"

	"github.com/gpuarray/gpuarray/internal/dtype"
	"github.com/gpuarray/gpuarray/internal/op"
	"github.com/gpuarray/gpuarray/internal/plan"
	"github.com/gpuarray/gpuarray/internal/routine"
)

const (
	// maxTurns is the most times that a running total is carried on, which bounds its chain of rounding.
	maxTurns = 32
	// batch is how many elements of a column are joined to each other, before they are joined to its running total.
	batch = 8
)

// A level is the scan of packed memory along its middle axis: that of the argument, or of the totals of another level.
//
// If inner is 1, the lines are rows. They are taken as one flat run that starts afresh at the head of each, so a span
// may hold many rows or parts of two. Otherwise they are columns, and a span is a part of one.
type level struct {
	*op.Reduction
	in, out              plan.Operand  // which may be the same
	heads                *plan.Operand // further places where rows start afresh
	outer, length, inner int
	exclusive            bool

	span, spans int // the elements in one; and how many make up the flat run, or a column
}

// A pass is one of a level's kernels.
type pass struct {
	level
	stage   plan.Stage
	totals  bool // it writes the spans' totals, and for rows whether each holds a head
	carried bool // it reads those, scanned
}

func (l level) size() int { return l.outer * l.length * l.inner }

func (l level) plan(b *plan.Builder) {
	cut := l.divide(b)
	last := pass{level: l, carried: cut}
	last.stage.Reads, last.stage.Writes = []plan.Buffer{{Name: "in", Operand: l.in}}, []plan.Buffer{{Name: "out", Operand: l.out}}
	if l.heads != nil {
		last.stage.Reads = append(last.stage.Reads, plan.Buffer{Name: "heads", Operand: *l.heads})
	}
	if cut {
		last.stage.Reads = append(slices.Clip(last.stage.Reads), plan.Buffer{Name: "carries", Operand: l.carries(b, last.stage.Reads)})
	}
	last.run(b)
}

// divide chooses the spans, and reports whether they cut through lines.
func (l *level) divide(b *plan.Builder) (cut bool) {
	if l.inner > 1 {
		if l.span = l.length; l.length > maxTurns*batch {
			l.span = maxTurns * batch / 2
		}
		l.spans = routine.CeilDiv(l.length, l.span)
		return l.spans > 1
	}
	tile, turns := cpuTile, 1
	if !b.IsCPU() {
		tile, turns = threads(b)*items(l.in.Type), 2
		if l.outer >= 8*b.Units { // a group for each row fills the device, and saves a pass
			turns = maxTurns
		}
	}
	if cut = l.length > turns*tile; cut {
		l.span = tile
	} else {
		l.span = max(tile/l.length, 1) * l.length
	}
	l.spans = routine.CeilDiv(l.size(), l.span)
	return cut
}

// carries returns, for each span, the result at its last element.
func (l level) carries(b *plan.Builder, reads []plan.Buffer) plan.Operand {
	above := level{Reduction: l.Reduction, outer: l.outer, length: l.spans, inner: l.inner}
	if l.inner == 1 {
		above.outer = 1
	}
	above.in = b.Temp(l.Type, above.size())
	above.out = above.in

	first := pass{level: l, totals: true}
	first.stage.Reads, first.stage.Writes = reads, []plan.Buffer{{Name: "totals", Operand: above.in}}
	if l.inner == 1 {
		restarts := b.Temp(dtype.Bool, l.spans)
		first.stage.Writes = append(first.stage.Writes, plan.Buffer{Name: "restarts", Operand: restarts})
		if l.outer > 1 || l.heads != nil {
			above.heads = &restarts
		}
	}
	first.run(b)
	above.plan(b)
	return above.out
}

func (p pass) run(b *plan.Builder) {
	if b.IsCPU() {
		b.Run(p.onCPU())
	} else {
		b.Run(p.onGPU(b))
	}
}
