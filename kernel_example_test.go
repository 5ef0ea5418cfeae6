//go:build opencl

package gpuarray_test

import (
	"fmt"

	ga "github.com/gpuarray/gpuarray"
)

func ExampleNewKernel() {
	dev, err := ga.OpenNamed("opencl")
	exitOn(err)
	defer dev.Close()
	const n = 3
	x, err := ga.FromSlice(dev, []float32{1, 2, 3}, ga.Shape{n})
	exitOn(err)
	y, err := ga.FromSlice(dev, make([]float32, n), ga.Shape{n})
	exitOn(err)

	type scaleArgs struct { // a field for each parameter, in order
		Out ga.Tile[float32] // float*
		In  ga.View[float32] // const float*
		K   float32
		N   int32
	}
	mod, err := dev.Compile(ga.Source{CUDA: cudaText, OpenCL: openclText, Defines: map[string]string{"BIAS": "1"}})
	exitOn(err)
	scale, err := ga.NewKernel[scaleArgs](mod, "scale")
	exitOn(err)
	err = scale.Launch(ga.Grid(n), scaleArgs{y.Tile(), x.View(), 2, n})
	exitOn(err)
	fmt.Println(ga.ToSlice(y))
	// Output: [3 5 7] <nil>
}
