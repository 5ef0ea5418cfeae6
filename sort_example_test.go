package gpuarray_test

import (
	"fmt"
	"log"
	"math"

	ga "github.com/gpuarray/gpuarray"
)

func ExampleSort() {
	dev, err := ga.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()

	x, err := ga.FromSlice(dev, []float32{3, 0, float32(math.NaN()), 2, 4}, ga.Shape{5})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(ga.ToSlice(ga.Sort(x, 0)))
	fmt.Println(ga.ToSlice(ga.ArgSort(x, 0)))
	fmt.Println(ga.Value(ga.NaNMedian(x)))
	// Output:
	// [0 2 3 4 NaN] <nil>
	// [1 3 0 4 2] <nil>
	// 2.5 <nil>
}

func ExampleTopK() {
	dev, err := ga.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()

	rows, err := ga.FromSlice(dev, []float32{1, 0, 0, 1, 1, 1}, ga.Shape{3, 2})
	if err != nil {
		fmt.Println(err)
		return
	}
	query, err := ga.FromSlice(dev, []float32{2, 1}, ga.Shape{2})
	if err != nil {
		fmt.Println(err)
		return
	}
	scores, ids := ga.TopK(ga.Sum(ga.Mul(rows, query), 1), 2, 0)
	fmt.Println(ga.ToSlice(ids))
	fmt.Println(ga.ToSlice(scores))
	// Output:
	// [2 0] <nil>
	// [3 2] <nil>
}

func ExampleUniqueCounts() {
	dev, err := ga.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()

	x, err := ga.FromSlice(dev, []int32{7, 2, 7, 7, 5}, ga.Shape{5})
	if err != nil {
		fmt.Println(err)
		return
	}
	values, counts, err := ga.UniqueCounts(x)
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(ga.ToSlice(values))
	fmt.Println(ga.ToSlice(counts))
	// Output:
	// [2 5 7] <nil>
	// [1 1 3] <nil>
}
