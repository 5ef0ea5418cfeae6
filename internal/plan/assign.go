package plan

import (
	"slices"

	"github.com/gpuarray/gpuarray/internal/graph"
	"github.com/gpuarray/gpuarray/internal/layout"
)

// A batch is assignments that one kernel computes.
type batch struct {
	dsts      []int
	kernel    *Kernel
	reduction int // the entry that the one destination receives directly, or -1
	closed    bool
}

// assign returns the kernels that write the destinations. They run after every temporary is filled, and act
// as if all was read before anything is written: a result that would overwrite what is still to be read
// waits in a temporary until the end.
func (p *planner) assign() []*Kernel {
	var kernels, copies []*Kernel
	batches := p.batches()
	for i, b := range batches {
		outputs := make([]Operand, len(b.dsts))
		for j, dst := range b.dsts {
			outputs[j] = p.window(dst)
			if p.endangers(dst, batches[i:]) {
				staged := p.newTemp(outputs[j].Type, outputs[j].Shape)
				copies = append(copies, p.elementwise(reading(staged), outputs[j]))
				outputs[j] = staged
			}
		}
		if b.reduction >= 0 {
			kernels = append(kernels, p.reduce(b.kernel, b.reduction, outputs[0])...)
		} else {
			kernels = append(kernels, p.elementwise(b.kernel, outputs...))
		}
	}
	return append(kernels, copies...)
}

// batches joins assignments of one shape for as long as they fit a kernel.
func (p *planner) batches() []*batch {
	var batches []*batch
	open := map[string]*batch{} // by shape
	for dst, root := range p.roots {
		shape := p.Windows[dst].Shape
		if layout.Size(shape) == 0 {
			continue
		}
		if i := p.soleReduction(root, shape); i >= 0 {
			batches = append(batches, &batch{dsts: []int{dst}, kernel: p.fuseReduced(i), reduction: i})
			continue
		}
		if b := open[layout.Format(shape)]; b != nil && !b.closed {
			var roots []int
			for _, member := range b.dsts {
				roots = append(roots, p.roots[member])
			}
			if k, full := p.fuse(shape, append(roots, root), len(roots)+1, -1); !full {
				b.dsts, b.kernel = append(b.dsts, dst), k
				continue
			}
		}
		b := &batch{dsts: []int{dst}, reduction: -1}
		b.kernel, b.closed = p.fuse(shape, []int{root}, 1, -1)
		batches, open[layout.Format(shape)] = append(batches, b), b
	}
	return batches
}

// soleReduction returns the reduction that root is, but for axes of length 1, if it has the destination's
// shape and nothing else uses it. Otherwise it returns -1.
func (p *planner) soleReduction(root int, shape []int) int {
	for p.entries[root].Kind == graph.Reshape && p.uses[root] == 1 {
		root = p.entries[root].args[0]
	}
	squeezed := func(shape []int) []int {
		return slices.DeleteFunc(slices.Clone(shape), func(n int) bool { return n == 1 })
	}
	e := p.entries[root]
	if e.Kind != graph.Reduce || p.uses[root] != 1 || e.Folded() == 0 || !slices.Equal(squeezed(e.Shape), squeezed(shape)) {
		return -1
	}
	return root
}

// endangers reports whether the first of batches, by writing dst, would change what it or a later one reads.
// An elementwise kernel may overwrite an element that only the same point reads.
func (p *planner) endangers(dst int, batches []*batch) bool {
	out := p.window(dst)
	for _, c := range p.clashes {
		if c.dst != dst {
			continue
		}
		for i, b := range batches {
			for _, in := range b.kernel.Inputs {
				inPlace := i == 0 && b.reduction < 0 && c.same && in.Equal(out.Layout)
				if in.Place == InWindow && in.Index == c.src && !inPlace {
					return true
				}
			}
		}
	}
	return false
}
