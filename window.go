package gpuarray

import (
	"context"
	"iter"
	"slices"

	"github.com/gpuarray/gpuarray/internal/engine"
	"github.com/gpuarray/gpuarray/internal/errs"
	"github.com/gpuarray/gpuarray/internal/graph"
	"github.com/gpuarray/gpuarray/internal/handle"
	"github.com/gpuarray/gpuarray/internal/layout"
)

// A nil window is that of a nil or zero value, and every method takes one.
type window handle.Window

// use returns the window's node, which carries any mistake, for the named operation.
func (w *window) use(op string) *graph.Node {
	if w == nil {
		return graph.Fail(op, errs.Zero("array"))
	}
	return w.Node
}

// useNow is use for the host, whose work cannot be recorded.
func (w *window) useNow(op string) *graph.Node {
	n := w.use(op)
	if n.Err != nil {
		return n
	}
	if w.Queue.Records() {
		return graph.Fail(op, engine.CannotRecord())
	}
	if err := w.Queue.CheckOpen(); err != nil {
		return graph.Fail(op, err)
	}
	return n
}

func mistaken(op string, err error) *window { return &window{Node: graph.Fail(op, err)} }

func (w *window) shape() Shape { return shapeOf(w.use("Shape")) }

func (w *window) err() error { return w.use("Err").Err }

func (w *window) expr() *graph.Node {
	if w == nil {
		return nil // whoever uses it knows which operation to blame
	}
	return w.Node
}

func (w *window) device() *Device { return (*Device)(engine.DeviceOf(w.use("Device"))) }

func (w *window) start() []int {
	if w == nil || w.Origin == nil {
		return make([]int, len(w.use("Origin").Shape))
	}
	return slices.Clone(w.Origin)
}

// derive returns the window on a node made from w's.
func (w *window) derive(n *graph.Node) *window {
	if n.Err != nil {
		return &window{Node: n}
	}
	return &window{n, w.Origin, w.Queue}
}

func (w *window) cut(s layout.Selection) *window {
	return &window{graph.NewSelect(w.Node, s), s.Start, w.Queue}
}

func (w *window) slice(ix []Index) *window {
	n := w.use("Slice")
	if n.Err != nil {
		return w.derive(n)
	}
	s, err := slicing(n.Shape, ix)
	if err != nil {
		return mistaken("Slice", err)
	}
	return w.cut(s)
}

func (w *window) reshape(dims []int) *window {
	n := reshape(w.use("Reshape"), dims)
	if n.Kind == graph.Reshape {
		return mistaken("Reshape", errs.New(ErrShape,
			"shape %s with strides %s cannot become %s without a copy: reshape its Expr, or Eval it first",
			Shape(w.Node.Shape), Shape(w.Node.Strides), Shape(n.Shape)))
	}
	return w.derive(n)
}

func (w *window) transpose(axes []int) *window { return w.derive(transpose(w.use("Transpose"), axes)) }

func (w *window) broadcast(dims []int) *window { return w.derive(broadcast(w.use("Broadcast"), dims)) }

func (w *window) on(q *Queue) *window {
	n := w.use("On")
	if n.Err != nil {
		return w.derive(n)
	}
	core, err := q.core()
	if err == nil && core.Device() != engine.DeviceOf(n) {
		err = graph.MixedDevices(engine.DeviceOf(n), core.Device())
	}
	if err != nil {
		return mistaken("On", err)
	}
	return &window{n, w.Origin, core}
}

func (w *window) tiles(dims []int) iter.Seq[*window] {
	return w.cover("Tiles", func(n *graph.Node) (iter.Seq[layout.Selection], error) { return layout.Tiles(n.Shape, dims) })
}

func (w *window) split(parts int) iter.Seq[*window] {
	return w.cover("Split", func(n *graph.Node) (iter.Seq[layout.Selection], error) {
		return layout.Split(n.Layout, parts, max(engine.DeviceOf(n).Info().Alignment/n.Type.Size(), 1))
	})
}

// cover yields the windows that plan selects, or else one that carries the mistake.
func (w *window) cover(op string, plan func(*graph.Node) (iter.Seq[layout.Selection], error)) iter.Seq[*window] {
	n := w.use(op)
	if n.Err != nil {
		return slices.Values([]*window{w.derive(n)})
	}
	selections, err := plan(n)
	if err != nil {
		return slices.Values([]*window{mistaken(op, err)})
	}
	return convert(selections, w.cut)
}

func convert[A, B any](seq iter.Seq[A], f func(A) B) iter.Seq[B] {
	return func(yield func(B) bool) {
		for a := range seq {
			if !yield(f(a)) {
				return
			}
		}
	}
}

func (w *window) wait(ctx context.Context) error {
	n := w.use("Wait")
	err := n.Err
	if err == nil {
		err = checkContext(ctx)
	}
	if err == nil {
		err = engine.Wait(ctx, n)
	}
	return errs.In("Wait", err)
}
