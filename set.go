package gpuarray

import (
	"context"

	"github.com/gpuarray/gpuarray/internal/engine"
	"github.com/gpuarray/gpuarray/internal/errs"
	"github.com/gpuarray/gpuarray/internal/graph"
	"github.com/gpuarray/gpuarray/internal/layout"
	"github.com/gpuarray/gpuarray/internal/plan"
)

// An Assignment is a Set that has not been made yet. It comes from [Tile.Assign].
type Assignment struct {
	dst *window
	src *graph.Node
}

// SetAll makes up to 4,096 assignments at once. All sources are read before any destination is written, so it
// can swap two arrays. Destinations of one shape share a kernel, in which what their sources share is computed
// once. They may differ in type, but must be on one device, and share no element.
//
// The work goes on the first destination's queue, and SetAll does not wait for it.
func SetAll(as ...Assignment) error {
	checked, err := checkAll("SetAll", as)
	if err != nil || len(as) == 0 {
		return err
	}
	for i, a := range as {
		if a.dst.Queue == as[0].dst.Queue {
			continue
		}
		if err := a.dst.Queue.CheckOpen(); err != nil {
			return errs.In("SetAll", err)
		}
		if a.dst.Queue.Records() {
			return errs.In("SetAll", errs.New(ErrUnsupported,
				"destination %d is on a recording's queue, and the first is not: the first one's decides for all", i))
		}
	}
	return errs.In("SetAll", engine.DeviceOf(checked[0].Dst).Assign(context.Background(), as[0].dst.Queue, checked))
}

func checkAll(op string, as []Assignment) (checked []plan.Assignment, err error) {
	checked = make([]plan.Assignment, len(as))
	for i := 0; i < len(as) && err == nil; i++ {
		checked[i], err = as[i].check(op)
	}
	return checked, err
}

func set(op string, dst *window, src *graph.Node) error {
	a, err := Assignment{dst, src}.check(op)
	if err != nil {
		return err
	}
	d := engine.DeviceOf(a.Dst)
	if src.Kind == graph.Window && engine.DeviceOf(src) != d {
		return errs.In(op, engine.CopyAcross(context.Background(), dst.Queue, a.Dst, src))
	}
	return errs.In(op, d.Assign(context.Background(), dst.Queue, []plan.Assignment{a}))
}

func (a Assignment) check(op string) (plan.Assignment, error) {
	dst := a.dst.use(op)
	switch {
	case dst.Err != nil:
		return plan.Assignment{}, dst.Err
	case a.src.Err != nil:
		return plan.Assignment{}, a.src.Err
	case !layout.Stretches(a.src.Shape, dst.Shape):
		return plan.Assignment{}, errs.In(op, errs.New(ErrShape,
			"a source of shape %s does not broadcast to the destination's shape %s", Shape(a.src.Shape), Shape(dst.Shape)))
	}
	return plan.Assignment{Dst: dst, Src: a.src}, nil
}
