package gpuarray_test

import (
	"errors"
	"fmt"

	ga "github.com/gpuarray/gpuarray"
)

const cudaText = `
extern "C" __global__ void scale(float *out, const float *in, float k, int n) {
	int i = blockIdx.x * blockDim.x + threadIdx.x;
	if (i < n) out[i] = k * in[i] + BIAS;
}`

const openclText = `
__kernel void scale(__global float *out, __global const float *in, float k, int n) {
	int i = get_global_id(0);
	if (i < n) out[i] = k * in[i] + BIAS;
}`

// The CPU runs no C, so a program that may land there needs another way.
func ExampleDevice_Compile() {
	dev, err := ga.Open()
	exitOn(err)
	defer dev.Close()
	x, err := ga.FromSlice(dev, []float32{1, 2, 3, 4, 5, 6}, ga.Shape{2, 3})
	exitOn(err)

	type args struct {
		Out ga.Tile[float32]
		In  ga.View[float32]
		K   float32
		N   int32
	}
	mod, err := dev.Compile(ga.Source{CUDA: cudaText, OpenCL: openclText, Defines: map[string]string{"BIAS": "0"}})
	if errors.Is(err, ga.ErrUnsupported) {
		exitOn(x.Set(ga.Scale(2, x)))
	} else {
		exitOn(err)
		scale, err := ga.NewKernel[args](mod, "scale")
		exitOn(err)
		exitOn(scale.Launch(ga.Grid(6), args{x.Tile(), x.View(), 2, 6}))
	}
	fmt.Println(ga.ToSlice(x))
	// Output: [2 4 6 8 10 12] <nil>
}
