package gpuarray_test

import (
	"fmt"
	"log"
	"strings"
	"testing"

	ga "github.com/gpuarray/gpuarray"
	"github.com/gpuarray/gpuarray/internal/testdev"
)

func ExampleExplain() {
	dev, err := ga.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	x, _ := ga.New[float32](dev, ga.Shape{100, 8})

	plan, err := ga.Explain(ga.Div(x, ga.Sum(x, 1).KeepDims()))
	if err != nil {
		log.Print(err)
	}
	fmt.Println(plan)
	// Output:
	// kernel 1: Sum Div float32 (100, 8)
	//     v0 float32 = input0 by strides (8, 1)
	//     v1 float32 = a constant
	//     v2 float32 = the row of v0, joined by Add
	//     v3 float32 = v2 at each point of the row
	//     v4 float32 = Div(v0, v3)
	//     result0 by strides (8, 1) = v4
	// 0 bytes of scratch memory
}

func TestAPlanSaysWhatACallThenDoes(t *testing.T) {
	for _, name := range testdev.Names() {
		dev := testdev.Open(t, name)
		x := counted(t, dev, 1000)
		for what, src := range map[string]ga.Expr[int32]{"a flip in place": ga.Flip(x), "a sum": ga.Sum(x), "a scan": ga.CumSum(x, 0)} {
			before := dev.Stats()
			p := must(ga.ExplainAll(x.Assign(src)))(t)
			equal(t, "the counters after explaining", dev.Stats(), before)
			check(t, x.Set(src))
			equal(t, "the kernels of "+what+" on "+name, int64(len(p.Kernels)), dev.Stats().Launches-before.Launches)
			for _, k := range p.Kernels {
				equal(t, "whether there is source on "+name, strings.Contains(k.Source, " run("), name != "cpu" && name != "strict")
			}
		}
		equal(t, "scratch for a flip in place", must(ga.ExplainAll(x.Assign(ga.Flip(x))))(t).ScratchBytes, 4000)
		equal(t, "scratch for a flip", must(ga.Explain(ga.Flip(x)))(t).ScratchBytes, 0)
		equal(t, "the checks", must(ga.Explain(ga.Take(x, x, 0)))(t).Checks, []string{"Take"})
		equal(t, "kernels for more than would fit", len(must(ga.Explain(ga.Iota[int32](1<<45), dev))(t).Kernels), 1)

		refused(t, errOf(ga.Explain(ga.Add(x, ga.Iota[int32](3)))), ga.ErrShape, "Add")
		refused(t, errOf(ga.Explain(ga.Iota[int32](3))), ga.ErrUnsupported, "Explain", "*Device")
		refused(t, errOf(ga.ExplainAll(ga.Assignment{})), ga.ErrClosed, "ExplainAll")
		check(t, x.Close())
		refused(t, errOf(ga.Explain(x)), ga.ErrClosed, "Explain")
	}
}
