package gpuarray_test

import (
	"fmt"
	"log"

	ga "github.com/gpuarray/gpuarray"
)

func ExampleCumSum() {
	dev, err := ga.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	lengths, err := ga.FromSlice(dev, []int32{3, 1, 4, 2}, ga.Shape{4})
	if err != nil {
		fmt.Println(err)
		return
	}

	ends := ga.CumSum(lengths, 0)
	fmt.Println(ga.ToSlice(ends))
	fmt.Println(ga.ToSlice(ends.Exclusive()))
	// Output:
	// [3 4 8 10] <nil>
	// [0 3 4 8] <nil>
}

func ExampleScatterAdd() {
	dev, err := ga.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	ix, err := ga.FromSlice(dev, []int32{2, 0, 2}, ga.Shape{3})
	if err != nil {
		fmt.Println(err)
		return
	}

	zeros, values := ga.Const[int32](0).Broadcast(4), ga.Add(ga.Iota[int32](3), ga.Const[int32](10))
	fmt.Println(ga.ToSlice(ga.Scatter(zeros, ix, values, 0)))
	fmt.Println(ga.ToSlice(ga.ScatterAdd(zeros, ix, values, 0)))
	// Output:
	// [11 0 12 0] <nil>
	// [11 0 22 0] <nil>
}

func ExampleHistogram() {
	dev, err := ga.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	x, err := ga.FromSlice(dev, []float32{0, 0.1, 0.5, 1, 7}, ga.Shape{5})
	if err != nil {
		fmt.Println(err)
		return
	}

	fmt.Println(ga.ToSlice(ga.Histogram(x, 4, 0, 1)))
	// Output: [2 0 1 1] <nil>
}

func ExampleExtract() {
	dev, err := ga.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	x, err := ga.FromSlice(dev, []float32{3, -1, 4, -2}, ga.Shape{4})
	if err != nil {
		fmt.Println(err)
		return
	}

	positive, err := ga.Extract(x, ga.Greater(x, ga.Like(x, 0)))
	if err != nil {
		fmt.Println(err)
		return
	}
	defer positive.Close()
	fmt.Println(ga.ToSlice(positive))
	// Output: [3 4] <nil>
}

func ExampleSumByKey() {
	dev, err := ga.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	rows, err := ga.FromSlice(dev, []int32{2, 1, 2, 10, 20, 30}, ga.Shape{2, 3})
	if err != nil {
		fmt.Println(err)
		return
	}

	keys, sums, err := ga.SumByKey(rows.Slice(ga.At(0)), rows.Slice(ga.At(1)))
	if err != nil {
		fmt.Println(err)
		return
	}
	defer keys.Close()
	defer sums.Close()
	fmt.Println(ga.ToSlice(keys))
	fmt.Println(ga.ToSlice(sums))
	// Output:
	// [1 2] <nil>
	// [20 40] <nil>
}
