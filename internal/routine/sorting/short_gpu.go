package sorting

import (
	"github.com/gpuarray/gpuarray/backend"
	"github.com/gpuarray/gpuarray/internal/plan"
	"github.com/gpuarray/gpuarray/internal/routine"
)

// A thread of the merge sort holds an odd number of elements, so that neighbours use different banks of group memory.
// It never holds those of two rows, so it takes fewer where rows are tiny.
const (
	tinyItems  = 5
	tinyLength = 32 * tinyItems
)

// mergedItems returns the most that a thread holds. With 256 threads, they fit in 32 KiB.
func (j job[W]) mergedItems() int {
	if j.size == 8 {
		return 9
	}
	return 17
}

// shortOnGPU gives each group as many whole rows as it can hold.
func (j job[W]) shortOnGPU(b *plan.Builder) {
	m := j.model(b, j.mergedItems())
	if j.length <= tinyLength {
		m.Items = tinyItems
	}
	team := routine.CeilDiv(j.length, m.Items)
	b.Run(plan.Stage{
		Reads:   []plan.Buffer{words("x", b.Packed(0))},
		Writes:  []plan.Buffer{words("result", b.Output(0))},
		Numbers: j.order.numbers(number("rows", j.rows), number("rowLength", j.length), number("kept", j.keep)),
		Grid:    backend.Line(routine.CeilDiv(j.rows, m.Threads/team), m.Threads),
		Text:    routine.Text(b, sources, "merge.tmpl", m),
	})
}
