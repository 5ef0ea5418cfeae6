package gpuarray_test

import (
	"fmt"

	ga "github.com/gpuarray/gpuarray"
)

func ExampleExplain() {
	dev, err := ga.Open()
	exitOn(err)
	defer dev.Close()
	x, err := ga.New[float32](dev, ga.Shape{100, 8})
	exitOn(err)

	plan, err := ga.Explain(ga.Div(x, ga.Sum(x, 1).KeepDims()))
	exitOn(err)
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

// A destination that overlaps what is read costs a temporary array.
func ExampleExplainAll() {
	dev, err := ga.Open()
	exitOn(err)
	defer dev.Close()
	x, err := ga.New[float32](dev, ga.Shape{8, 8})
	exitOn(err)

	plan, err := ga.ExplainAll(x.Assign(x.Transpose()))
	exitOn(err)
	fmt.Println(len(plan.Kernels), "kernels")
	// Output: 2 kernels
}
