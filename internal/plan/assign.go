package plan

import (
	"cmp"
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
	for _, b := range batches {
		p.tryRows(b)
	}
	endangered := p.endangered(batches)
	for _, b := range batches {
		outputs := make([]Operand, len(b.dsts))
		for j, dst := range b.dsts {
			outputs[j] = p.window(dst)
			if endangered[dst] {
				staged := p.newTemp(outputs[j].Type, outputs[j].Shape)
				copies = append(copies, p.elementwise(reading(staged), outputs[j])...)
				outputs[j] = staged
			}
		}
		switch {
		case b.reduction < 0:
			kernels = append(kernels, p.elementwise(b.kernel, outputs...)...)
		case b.kernel.Rows:
			kernels = append(kernels, p.elementwise(b.kernel, p.perRow(b.reduction, outputs[0]))...)
		default:
			kernels = append(kernels, p.reduce(b.kernel, b.reduction, outputs[0])...)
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
		if layout.Size(shape) == 0 || p.deliver(dst, root) {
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

// tryRows has a batch's kernel take in the reductions of its rows, if it can.
func (p *planner) tryRows(b *batch) {
	roots, outputs := make([]int, len(b.dsts)), make([]Operand, len(b.dsts))
	for j, dst := range b.dsts {
		roots[j], outputs[j] = p.roots[dst], p.window(dst)
	}
	if b.reduction >= 0 {
		b.kernel = cmp.Or(p.fuseReducedRows(b.reduction, outputs[0]), b.kernel)
	} else {
		b.kernel = cmp.Or(p.fuseRows(roots, outputs, -1), b.kernel)
	}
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

// endangered reports for each destination whether writing it would change what its batch, or a later one, reads.
// An elementwise kernel may overwrite an element that only the same point reads.
func (p *planner) endangered(batches []*batch) []bool {
	// The last batch to write or read each window, counted from 1, and whether that one reads it other than as it lies.
	last, shuffled := make([]int, len(p.Windows)), make([]bool, len(p.Windows))
	for i, b := range batches {
		for _, dst := range b.dsts {
			last[dst] = i + 1
		}
		for _, in := range b.kernel.Inputs {
			if in.Place == InWindow {
				asItLies := b.reduction < 0 && !in.Table && in.Equal(p.window(in.Index).Layout)
				shuffled[in.Index] = !asItLies || last[in.Index] == i+1 && shuffled[in.Index]
				last[in.Index] = i + 1
			}
		}
	}
	endangered := make([]bool, len(p.roots))
	for _, c := range p.clashes {
		if c.src < 0 || last[c.src] > last[c.dst] || last[c.src] == last[c.dst] && (!c.same || shuffled[c.src]) {
			endangered[c.dst] = true
		}
	}
	return endangered
}
