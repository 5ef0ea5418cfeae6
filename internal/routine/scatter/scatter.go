// Package scatter writes or adds values at places that keys choose: by index, or by the bin that each falls in.
package scatter

import (
	"fmt"
	"slices"

	"github.com/gpuarray/gpuarray/internal/dtype"
	"github.com/gpuarray/gpuarray/internal/errs"
	"github.com/gpuarray/gpuarray/internal/graph"
	"github.com/gpuarray/gpuarray/internal/layout"
	"github.com/gpuarray/gpuarray/internal/plan"
	"github.com/gpuarray/gpuarray/internal/routine"
)

// A Mode says what a value does to its place.
type Mode int

// The modes.
const (
	Set Mode = iota // the last one wins
	Add
	count // Add, of values that are all 1
)

// At returns x with values at the positions ix along an axis, whose place ix's own axes take in the values' shape.
func At(name string, mode Mode, x, ix, values *graph.Node, axis int) *graph.Node {
	axis, failed := admit(name, x, ix, axis)
	if failed != nil {
		return failed
	}
	shape := slices.Concat(x.Shape[:axis], ix.Shape, x.Shape[axis+1:])
	check := graph.NewPositions(name, ix, x.Shape[axis], graph.Checked)
	return update{mode: mode, axis: axis}.of(name, x, ix, spread(name, values, shape), check)
}

// AlongAxis is like At, but each line of x along the axis has positions of its own.
func AlongAxis(name string, mode Mode, x, ix, values *graph.Node, axis int) *graph.Node {
	axis, failed := admit(name, x, ix, axis)
	if failed != nil {
		return failed
	}
	shape := slices.Clone(x.Shape)
	if len(ix.Shape) == len(shape) {
		shape[axis] = ix.Shape[axis]
	}
	if len(ix.Shape) != len(shape) || !layout.Stretches(ix.Shape, shape) {
		return graph.Fail(name, errs.New(errs.ErrShape, "positions of shape %s do not fit shape %s on the axes other than %d",
			layout.Format(ix.Shape), layout.Format(x.Shape), axis))
	}
	u, check := update{mode: mode, axis: axis}, graph.NewPositions(name, ix, x.Shape[axis], graph.Checked)
	if u.eachLine = ix.Size() != shape[axis] || ix.Size() == 0; u.eachLine {
		ix = graph.Broadcast(name, ix, shape)
	}
	return u.of(name, x, ix, spread(name, values, shape), check)
}

// Bincount returns the sum of the weights of each integer below length. If weights is nil, it counts them.
func Bincount(name string, ix, weights *graph.Node, length int) *graph.Node {
	return update{}.tally(name, ix, weights, length, graph.NewBound(name, ix, length))
}

// tally adds weights, or ones if that is nil, to a vector of zeros.
func (u update) tally(name string, keys, weights *graph.Node, length int, check ...*graph.Node) *graph.Node {
	if u.mode = Add; weights == nil {
		u.mode, weights = count, graph.Int(1)
	}
	if failed := graph.Failed(keys, weights); failed != nil {
		return failed
	}
	if err := layout.Check([]int{length}); err != nil {
		return graph.Fail(name, err)
	}
	zeros := graph.Broadcast(name, graph.Number(weights.Type, 0), []int{length})
	return u.of(name, zeros, keys, spread(name, weights, keys.Shape), check...)
}

func admit(name string, x, ix *graph.Node, axis int) (_ int, failed *graph.Node) {
	if failed := graph.Failed(x, ix); failed != nil {
		return 0, failed
	}
	return graph.Axis(name, x, axis)
}

// spread broadcasts values, unless there is only one: kernels repeat that themselves.
func spread(name string, values *graph.Node, shape []int) *graph.Node {
	if err := layout.Check(shape); err != nil {
		return graph.Fail(name, err)
	}
	if all := graph.Broadcast(name, values, shape); all.Err != nil || values.Size() != 1 {
		return all
	}
	return values
}

// An update's arguments are what it starts from, the keys and the values. Any further one only checks the keys.
// Kernels read those in their own type, and keep each within the axis even if it has changed since the check.
type update struct {
	mode     Mode
	axis     int
	eachLine bool     // there is a key for each value, and not one for each slice across the axis
	bins     *Binning // nil if the keys are positions
}

func (u update) of(name string, x, keys, values *graph.Node, check ...*graph.Node) *graph.Node {
	// No device adds fewer than 32 bits atomically, and halves are to be rounded only once.
	t := x.Type
	if u.mode != Set && t.Size() < 4 {
		if t = t.Computed(); t.IsInteger() {
			t = dtype.Uint32
		}
	}
	args := append([]*graph.Node{graph.NewCast(t, x), keys, graph.NewCast(t, values)}, check...)
	return graph.NewCast(x.Type, graph.NewCall(name, u, args, graph.Result{Type: t, Shape: x.Shape})[0])
}

func (u update) Key() string { return fmt.Sprint("scatter ", u.mode, u.axis, u.eachLine, u.bins) }

func (update) Updates() {}

// A job is an update in memory. The result has the shape (outer, length, inner), and the values (outer, given, inner).
type job struct {
	update
	out, keys, values           plan.Operand
	outer, length, given, inner int
	step                        int    // from one value to the next: 0 if there is only one
	edges                       *edges // of the bins
}

func (j job) size() int    { return j.outer * j.length * j.inner }
func (j job) updates() int { return j.outer * j.given * j.inner }

func (u update) Plan(b *plan.Builder) {
	j := job{update: u, out: b.Output(0), given: b.Args[1].Size(), step: min(b.Args[2].Size()-1, 1)}
	b.Evaluate(j.out, 0)
	j.outer, j.length, j.inner = routine.Around(j.out.Shape, u.axis)
	if u.eachLine {
		j.given = b.Args[1].Shape[u.axis]
	}
	if j.given == 0 {
		return
	}
	if u.bins != nil {
		if j.edges = u.bins.edges(b.Args[1].Type); j.edges == nil {
			return
		}
	}
	j.keys, j.values = b.Packed(1), b.Packed(2)
	switch {
	case b.IsCPU():
		j.onCPU(b)
	case u.mode == Set:
		j.setOnGPU(b)
	default:
		j.addOnGPU(b)
	}
}
