package scan

import (
	"embed"
	"math/bits"

	"github.com/gpuarray/gpuarray/backend"
	"github.com/gpuarray/gpuarray/internal/dtype"
	"github.com/gpuarray/gpuarray/internal/op"
	"github.com/gpuarray/gpuarray/internal/plan"
	"github.com/gpuarray/gpuarray/internal/routine"
)

//go:embed source/*.tmpl
var files embed.FS

var sources = routine.NewSources(files)

// threads returns the size of a group, which is a power of two.
func threads(b *plan.Builder) int { return 1 << (bits.Len(uint(min(b.MaxGroup, 256))) - 1) }

// items returns how many neighbours in a row one thread takes: four vectors, unless a word lacks a bit for each.
func items(t dtype.Type) int { return min(4*plan.VectorBytes/t.Size(), 32) }

type model struct {
	*op.Reduction
	Stored                 dtype.Type
	Threads, Items, Batch  int
	Totals, Carried, Heads bool
}

func (p pass) onGPU(b *plan.Builder) plan.Stage {
	m := model{p.Reduction, p.in.Type, threads(b), items(p.in.Type), batch, p.totals, p.carried, p.heads != nil}
	file, groups := "rows.tmpl", p.spans
	if p.inner > 1 {
		file, groups = "columns.tmpl", routine.CeilDiv(p.outer*p.spans*p.inner, m.Threads)
	}
	p.stage.Numbers, p.stage.Text, p.stage.Grid = p.numbers(), routine.Text(b, sources, file, m), backend.Line(groups, m.Threads)
	return p.stage
}

func (l level) numbers() []plan.Number {
	exclusive := 0
	if l.exclusive {
		exclusive = 1
	}
	return []plan.Number{
		{Name: "outer", Value: l.outer}, {Name: "length", Value: l.length}, {Name: "inner", Value: l.inner},
		{Name: "span", Value: l.span}, {Name: "spans", Value: l.spans}, {Name: "exclusive", Value: exclusive},
	}
}
