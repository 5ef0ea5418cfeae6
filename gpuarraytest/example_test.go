package gpuarraytest_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	ga "github.com/gpuarray/gpuarray"
	"github.com/gpuarray/gpuarray/gpuarraytest"
)

func TestHalving(t *testing.T) {
	t.Setenv("GPUARRAY_DEVICE", "strict") // this repository chooses its devices by build tags

	gpuarraytest.Each(t, func(t *testing.T, dev *ga.Device) {
		x, err := ga.FromSlice(dev, []float32{1, 3}, ga.Shape{2})
		if err != nil {
			t.Fatal(err)
		}
		gpuarraytest.EqualSlice(t, ga.Scale(0.5, x), []float32{0.5, 1.5}, gpuarraytest.Tolerance{Relative: 1e-6})
	})
}

func ExampleApprox() {
	type fit struct {
		Steps   int
		Weights ga.Operand[float32]
	}
	want, got := fit{10, ga.Iota[float32](3)}, fit{10, ga.Scale(1.001, ga.Iota[float32](3))}
	fmt.Println(cmp.Equal(want, got, gpuarraytest.Approx[float32](gpuarraytest.Tolerance{Relative: 0.01})))
	fmt.Println(cmp.Equal(want, got, gpuarraytest.Approx[float32](gpuarraytest.Tolerance{})))
	// Output:
	// true
	// false
}

func ExampleDiff() {
	want := ga.Iota[float32](3)
	got := ga.Scale(1.001, want)
	fmt.Println(gpuarraytest.Diff(got, want, gpuarraytest.Tolerance{Relative: 0.01}) == "")
	fmt.Println(gpuarraytest.Diff(got, want, gpuarraytest.Tolerance{Absolute: 1e-6}) == "")
	// Output:
	// true
	// false
}
