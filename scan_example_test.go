package gpuarray_test

import (
	"fmt"

	ga "github.com/gpuarray/gpuarray"
)

func ExampleCumSum() {
	dev, err := ga.Open()
	exitOn(err)
	defer dev.Close()
	lengths, err := ga.FromSlice(dev, []int32{3, 1, 4, 2}, ga.Shape{4})
	exitOn(err)

	ends := ga.CumSum(lengths, 0)
	fmt.Println(ga.ToSlice(ends))
	fmt.Println(ga.ToSlice(ends.Exclusive()))
	// Output:
	// [3 4 8 10] <nil>
	// [0 3 4 8] <nil>
}

func ExampleScatterAdd() {
	dev, err := ga.Open()
	exitOn(err)
	defer dev.Close()
	ix, err := ga.FromSlice(dev, []int32{2, 0, 2}, ga.Shape{3})
	exitOn(err)

	zeros, values := ga.Const[int32](0).Broadcast(4), ga.Add(ga.Iota[int32](3), ga.Const[int32](10))
	fmt.Println(ga.ToSlice(ga.Scatter(zeros, ix, values, 0)))
	fmt.Println(ga.ToSlice(ga.ScatterAdd(zeros, ix, values, 0)))
	// Output:
	// [11 0 12 0] <nil>
	// [11 0 22 0] <nil>
}

func ExampleHistogram() {
	dev, err := ga.Open()
	exitOn(err)
	defer dev.Close()
	x, err := ga.FromSlice(dev, []float32{0, 0.1, 0.5, 1, 7}, ga.Shape{5})
	exitOn(err)

	fmt.Println(ga.ToSlice(ga.Histogram(x, 4, 0, 1)))
	// Output: [2 0 1 1] <nil>
}

func ExampleExtract() {
	dev, err := ga.Open()
	exitOn(err)
	defer dev.Close()
	x, err := ga.FromSlice(dev, []float32{3, -1, 4, -2}, ga.Shape{4})
	exitOn(err)

	positive, err := ga.Extract(x, ga.Greater(x, ga.Like(x, 0)))
	exitOn(err)
	defer positive.Close()
	fmt.Println(ga.ToSlice(positive))
	// Output: [3 4] <nil>
}

func ExampleSumByKey() {
	dev, err := ga.Open()
	exitOn(err)
	defer dev.Close()
	rows, err := ga.FromSlice(dev, []int32{2, 1, 2, 10, 20, 30}, ga.Shape{2, 3})
	exitOn(err)

	keys, sums, err := ga.SumByKey(rows.Slice(ga.At(0)), rows.Slice(ga.At(1)))
	exitOn(err)
	defer keys.Close()
	defer sums.Close()
	fmt.Println(ga.ToSlice(keys))
	fmt.Println(ga.ToSlice(sums))
	// Output:
	// [1 2] <nil>
	// [20 40] <nil>
}
