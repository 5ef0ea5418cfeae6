package gpuarray

import (
	"fmt"
	"strings"

	"github.com/gpuarray/gpuarray/internal/engine"
	"github.com/gpuarray/gpuarray/internal/errs"
	"github.com/gpuarray/gpuarray/internal/plan"
)

// A Plan is how a device would compute something. Its text is for people, and may change in any release.
type Plan struct {
	Checks       []string // the operations whose indices are checked first, for which the call waits
	Kernels      []PlannedKernel
	ScratchBytes int
}

// A PlannedKernel is one launch of a [Plan].
type PlannedKernel struct {
	Name   string   // as in a profile
	Steps  []string // what it reads, computes and writes
	Source string   // in CUDA C or OpenCL C; empty on the CPU, and for a vendor's library
}

// Explain returns the plan by which [Eval] would compute x. It compiles, allocates and runs nothing.
// It takes a *[Device] as an option.
func Explain[T Element](x Operand[T], opts ...Option) (Plan, error) {
	e, err := prepare(nodeOf("Explain", x), opts, aboutDevice)
	if err != nil {
		return Plan{}, errs.In("Explain", err)
	}
	return explain("Explain", []plan.Assignment{{Dst: e.device.Blank(e.node.Type, e.node.Shape), Src: e.node}})
}

// ExplainAll is [Explain] for [SetAll]. It shows what it costs where a destination overlaps a source.
func ExplainAll(as ...Assignment) (Plan, error) {
	checked, err := checkAll("ExplainAll", as)
	if err != nil || len(as) == 0 {
		return Plan{}, err
	}
	return explain("ExplainAll", checked)
}

func explain(op string, as []plan.Assignment) (Plan, error) {
	e, err := engine.DeviceOf(as[0].Dst).Explain(as)
	if err != nil {
		return Plan{}, errs.In(op, err)
	}
	p := Plan{Checks: e.Checks, ScratchBytes: e.Scratch}
	for _, k := range e.Kernels {
		p.Kernels = append(p.Kernels, PlannedKernel(k))
	}
	return p, nil
}

// String lists the kernels and their steps, without their sources.
func (p Plan) String() string {
	var b strings.Builder
	for _, op := range p.Checks {
		fmt.Fprintf(&b, "check the indices of %s, and wait\n", op)
	}
	for i, k := range p.Kernels {
		fmt.Fprintf(&b, "kernel %d: %s\n", i+1, k.Name)
		for _, step := range k.Steps {
			fmt.Fprintf(&b, "    %s\n", step)
		}
	}
	fmt.Fprintf(&b, "%d bytes of scratch memory", p.ScratchBytes)
	return b.String()
}
