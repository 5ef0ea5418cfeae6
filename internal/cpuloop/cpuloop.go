// Package cpuloop runs a plan's kernels in Go. It takes the points in blocks that fit the cache, and runs
// each instruction over a whole block, so that choosing what to do next costs almost nothing.
package cpuloop

import (
	"github.com/gpuarray/gpuarray/backend"
	"github.com/gpuarray/gpuarray/internal/layout"
	"github.com/gpuarray/gpuarray/internal/plan"
)

const (
	// block is the most points that an instruction is run on at once.
	block = 1024
	// groupWork is the instructions times points that make a group: enough to hide the cost of handing it out.
	groupWork = 1 << 18
	// maxTurns is the most times that a fold adds to one accumulator, which bounds its chain of rounding.
	maxTurns = 32
)

// Target plans for the CPU. Nothing depends on the number of cores, so results do not either.
type Target struct{}

// ArgumentWords implements [plan.Target].
func (Target) ArgumentWords() int { return 1024 }

// Parts implements [plan.Target].
func (Target) Parts(k *plan.Kernel) int {
	_, folded, inner := k.Extents()
	return ceilDiv(folded, share(inner))
}

// New returns a kernel as a function, and the number of groups to call it for.
func New(k *plan.Kernel) (backend.Func, int) {
	p := compile(k)
	if k.Fold != nil {
		return newFold(p)
	}
	size, points := layout.Size(k.Dims), p.groupPoints()
	return func(group int, args [][]byte) {
		m := p.start(args)
		defer m.stop()
		end := min((group+1)*points, size)
		for at := group * points; at < end; at += block {
			m.elementwise(at, min(block, end-at))
		}
	}, ceilDiv(size, points)
}

// groupPoints returns how many points make a group, in whole blocks.
func (p *program) groupPoints() int { return ceilDiv(groupWork/len(p.Code), block) * block }

// elementwise computes and stores n points from a row-major position on.
func (m *machine) elementwise(at, n int) {
	if m.direct {
		if dst := m.outputs[0].direct(m, at, n); dst != nil {
			m.run(at, n, dst)
			return
		}
	}
	m.run(at, n, nil)
	for i, result := range m.Results {
		m.outputs[i].scatter(m, at, m.values[result])
	}
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
