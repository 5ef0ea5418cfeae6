//go:build cuda

package gorgoniacu_test

import (
	"fmt"
	"log"

	"gorgonia.org/cu"

	ga "github.com/gpuarray/gpuarray"
	"github.com/gpuarray/gpuarray/interop/gorgoniacu"
)

func must[V any](v V, err error) V {
	try(err)
	return v
}

func try(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// A kernel that cu loaded adds one of our arrays to memory that cu allocated.
func Example() {
	dev := must(ga.OpenNamed("cuda"))
	defer dev.Close()

	var (
		axpy   cu.Function
		memory cu.DevicePtr
	)
	try(gorgoniacu.With(dev, nil, func(gorgoniacu.Handles) (err error) {
		axpy = must(must(cu.LoadData(axpyPTX)).Function("axpy"))
		memory, err = cu.MemAlloc(4 * 3)
		return err
	}))

	x := must(ga.FromSlice(dev, []float32{1, 2, 3}, ga.Shape{3}))
	y := must(gorgoniacu.Adopt[float32](dev, memory, ga.Shape{3}))
	try(y.Fill(10))
	grid := gorgoniacu.Grid{Blocks: [3]int{1}, Threads: [3]int{32}}
	try(gorgoniacu.Launch(dev, axpy, grid,
		gorgoniacu.Out(y.Tile()), gorgoniacu.In(x.View()), gorgoniacu.Value[float32](2), gorgoniacu.Value[int32](3)))
	fmt.Println(must(ga.ToSlice(y)))

	try(y.Close())
	try(gorgoniacu.With(dev, nil, func(gorgoniacu.Handles) error { return cu.MemFree(memory) }))
	// Output: [12 14 16]
}
