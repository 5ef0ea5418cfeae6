package kernel_test

import (
	"fmt"
	"log"

	ga "github.com/gpuarray/gpuarray"
	"github.com/gpuarray/gpuarray/kernel"
)

//go:generate go tool gpuarray gen

//gpuarray:kernel
func saxpy(t kernel.Thread, a float32, x kernel.In[float32], y kernel.Out[float32]) {
	if i := t.Global(0); i < y.Len() {
		y.Set(i, a*x.At(i)+y.At(i))
	}
}

//gpuarray:func
func payoff(s, k float32) float32 { return max(s-k, 0) }

// reverse turns each group's part of x around.
//
//gpuarray:kernel
func reverse(t kernel.Thread, x kernel.Out[int32]) {
	part := kernel.Shared[int32](t, t.GroupSize(0))
	part[t.Local(0)] = x.At(t.Global(0))
	t.Barrier()
	x.Set(t.Global(0), part[len(part)-1-t.Local(0)])
}

func Example() {
	dev, err := ga.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	x, _ := ga.FromSlice(dev, []float32{1, 2, 3}, ga.Shape{3})
	y, _ := ga.FromSlice(dev, []float32{10, 20, 30}, ga.Shape{3})

	fmt.Println(saxpyLaunch(ga.Grid(3), 2, x.View(), y.Tile()))
	fmt.Println(ga.ToSlice(y))
	fmt.Println(ga.Value(ga.Mean(payoffExpr(y, ga.Const[float32](15))))) // one kernel
	// Output:
	// <nil>
	// [12 24 36] <nil>
	// 10 <nil>
}

func ExampleShared() {
	dev, err := ga.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	x, _ := ga.Eval(ga.Iota[int32](6), dev)

	fmt.Println(reverseLaunch(ga.Grid(6).Group(3), x.Tile()))
	fmt.Println(ga.ToSlice(x))
	// Output:
	// <nil>
	// [2 1 0 5 4 3] <nil>
}
