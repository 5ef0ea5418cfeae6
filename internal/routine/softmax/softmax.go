// Package softmax normalises exponentials. Rows that a group of threads can hold take one pass over memory.
package softmax

import (
	"embed"
	"math/bits"
	"strconv"

	"github.com/gpuarray/gpuarray/backend"
	"github.com/gpuarray/gpuarray/internal/dtype"
	"github.com/gpuarray/gpuarray/internal/graph"
	"github.com/gpuarray/gpuarray/internal/plan"
	"github.com/gpuarray/gpuarray/internal/routine"
)

const (
	// A thread holds about usualItems elements, or more once its team has maxTeam members.
	usualItems = 16
	maxTeam    = 512
	maxRow     = 2 * usualItems * maxTeam
)

var (
	//go:embed source
	files   embed.FS
	sources = routine.NewSources(files)
)

// Along returns the softmax of each line of x along an axis.
func Along(name string, x *graph.Node, axis int) *graph.Node {
	axis, failed := graph.Axis(name, x, axis)
	if failed != nil {
		return failed
	}
	if _, length, inner := routine.Around(x.Shape, axis); x.Size() == 0 || inner == 1 && length <= maxRow {
		return graph.NewCall(name, rows(length), []*graph.Node{x}, graph.Result{Type: x.Type, Shape: x.Shape})[0]
	}
	over := func(reduction string, n *graph.Node) *graph.Node {
		return graph.KeepDims(graph.Fold(name, reduction, n, []int{axis}))
	}
	wide := graph.Widen(x)
	powers := graph.Operate(name, "Exp", graph.Operate(name, "Sub", wide, over("Max", wide)))
	return graph.NewCast(x.Type, graph.Operate(name, "Div", powers, over("Sum", powers)))
}

// rows is the routine for rows of that length.
type rows int

func (r rows) Key() string { return "softmax " + strconv.Itoa(int(r)) }

func (r rows) Plan(b *plan.Builder) {
	out := b.Output(0)
	stage := plan.Stage{Writes: []plan.Buffer{{Name: "out", Operand: out}}}
	in, ok := b.InMemory(0)
	if ok && in.IsPacked() {
		stage.Reads = []plan.Buffer{{Name: "in", Operand: in}}
	} else {
		in = out
		b.Evaluate(out, 0)
	}
	if length, count := int(r), out.Size()/int(r); b.IsCPU() {
		stage.Go, stage.Grid = onCPU(out.Type, len(stage.Reads), count, length)
	} else {
		m := newModel(out.Type, length, b.MaxGroup)
		if m.InPlace = stage.Reads == nil; !in.Aligned() || !out.Aligned() {
			m.Runs, m.Width = m.Runs*m.Width, 1
		}
		stage.Text, stage.Grid = routine.Text(b, sources, "softmax.tmpl", m), backend.Line(routine.CeilDiv(count, m.Threads/m.Team), m.Threads)
		stage.Numbers = []plan.Number{{Name: "rows", Value: count}, {Name: "length", Value: length}}
	}
	b.Run(stage)
}

type model struct {
	Type                    dtype.Type
	Threads, Team, Captains int
	Runs, Width             int
	InPlace                 bool
}

func newModel(t dtype.Type, length, maxGroup int) model {
	power := func(n int) int { return 1 << bits.Len(uint(n-1)) }
	most := 1 << (bits.Len(uint(min(maxGroup, maxTeam))) - 1)
	m := model{Type: t, Width: plan.VectorBytes / t.Size()}
	if length%m.Width != 0 {
		m.Width = 1
	}
	const sector = 8 // neighbours that it takes to use the cache lines that they touch
	m.Team = min(max(power(routine.CeilDiv(length, usualItems)), min(power(length/m.Width), sector)), most)
	m.Threads, m.Captains = max(m.Team, min(most, 256)), min(m.Team, 16)
	m.Runs = power(routine.CeilDiv(length/m.Width, m.Team))
	return m
}
