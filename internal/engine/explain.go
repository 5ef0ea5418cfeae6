package engine

import (
	"context"

	"github.com/gpuarray/gpuarray/internal/dtype"
	"github.com/gpuarray/gpuarray/internal/graph"
	"github.com/gpuarray/gpuarray/internal/layout"
	"github.com/gpuarray/gpuarray/internal/plan"
)

// An Explanation is how a device would make some assignments.
type Explanation struct {
	Kernels []Explained
	Scratch int      // bytes
	Checks  []string // the operations whose indices are checked first
}

// Explained is a kernel of an Explanation. The root package documents its fields.
type Explained struct {
	Name   string
	Steps  []string
	Source string
}

// Blank returns a window on an array that has no memory, and so can only be explained. It needs no mutex.
func (d *Device) Blank(t dtype.Type, shape []int) *graph.Node {
	return graph.NewWindow(d.describe(Spec{Type: t, Shape: shape}), t, layout.Packed(shape))
}

// Explain plans as Assign would, and neither compiles nor runs anything.
func (d *Device) Explain(assignments []plan.Assignment) (e Explanation, err error) {
	var r plan.Request
	if err := r.Read(assignments); err != nil {
		return e, err
	}
	if err := d.begin(context.Background()); err != nil {
		return e, err
	}
	defer d.end()
	for _, window := range r.Windows {
		if err := d.usable(window); err != nil {
			return e, err
		}
	}
	for _, g := range r.Guards {
		e.Checks = append(e.Checks, g.Name)
	}
	err = d.unlocked(func() error {
		built, err := d.programs.plan(&r)
		if err != nil {
			return err
		}
		for _, size := range built.Temps {
			e.Scratch += size
		}
		distinct := texts{}
		for _, k := range built.Kernels {
			_, source, err := d.programs.newStep(k)
			if err != nil {
				return err
			}
			e.Kernels = append(e.Kernels, Explained{workOf(k).Name, k.Listing(&r), distinct.one(source)})
		}
		return nil
	})
	return e, err
}
