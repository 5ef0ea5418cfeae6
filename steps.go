package gpuarray

import (
	"slices"

	"github.com/gpuarray/gpuarray/internal/engine"
	"github.com/gpuarray/gpuarray/internal/errs"
	"github.com/gpuarray/gpuarray/internal/graph"
	"github.com/gpuarray/gpuarray/internal/layout"
	"github.com/gpuarray/gpuarray/internal/plan"
	"github.com/gpuarray/gpuarray/internal/routine/compact"
)

// steps is an evaluation whose later steps are shaped by the data of earlier ones. No other goroutine can reach the
// arrays in between.
type steps struct {
	options
	name string
	held []*graph.Node
}

// inSteps runs build on the device of the operands, and evaluates what it returns into arrays with the options of
// Eval. It closes every other array that was made.
func inSteps(name string, operands []*graph.Node, opts []Option, build func(*steps) ([]*graph.Node, error)) ([]*graph.Node, error) {
	s, err := beginSteps(name, operands, opts, aboutArray|aboutDevice)
	if err != nil {
		return nil, errs.In(name, err)
	}
	results, err := build(s)
	if err == nil {
		results, err = s.compute(s.wish, results...)
	}
	if err == nil {
		s.held = s.held[:len(s.held)-len(results)]
	}
	return results, errs.In(name, closeAll(err, s.held...))
}

// beginSteps chooses the device, which is that of the first operand to have one.
func beginSteps(name string, operands []*graph.Node, opts []Option, accepted topic) (*steps, error) {
	if failed := graph.Failed(operands...); failed != nil {
		return nil, failed.Err
	}
	placed := max(slices.IndexFunc(operands, func(n *graph.Node) bool { return n.Store != nil }), 0)
	e, err := prepare(operands[placed], opts, accepted)
	if err != nil {
		return nil, err
	}
	return &steps{options: e.options, name: name}, nil
}

// compute evaluates expressions, all from one snapshot, into new arrays.
func (s *steps) compute(wish engine.Wish, sources ...*graph.Node) ([]*graph.Node, error) {
	arrays, assignments := make([]*graph.Node, len(sources)), make([]plan.Assignment, len(sources))
	for i, src := range sources {
		if src.Err != nil {
			return nil, src.Err
		}
		if d := engine.DeviceOf(src); d != nil && d != s.device {
			return nil, graph.MixedDevices(s.device, d)
		}
		dst, err := s.device.New(s.ctx, engine.Spec{Type: src.Type, Shape: src.Shape, Wish: wish, Queue: s.queue})
		if err != nil {
			return nil, err
		}
		s.held, arrays[i], assignments[i] = append(s.held, dst), dst, plan.Assignment{Dst: dst, Src: src}
	}
	return arrays, s.device.Assign(s.ctx, s.queue, assignments)
}

// mark computes the marks of a mask, and waits to learn how many there are.
func (s *steps) mark(mask *graph.Node) (compact.Marks, error) {
	m := compact.Mark(s.name, mask)
	arrays, err := s.compute(engine.Wish{}, m.Words, m.Ends)
	if err != nil {
		return m, err
	}
	if m.Words, m.Ends = arrays[0], arrays[1]; m.Length > 0 {
		var count [1]int64
		err = copyTo(s.ctx, count[:], graph.Cut(s.name, m.Ends, 0, layout.Index{Lo: -1, HasLo: true, Drop: true}))
		m.Count = int(count[0])
	}
	return m, err
}
