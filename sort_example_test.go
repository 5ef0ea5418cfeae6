package gpuarray_test

import (
	"fmt"
	"math"

	ga "github.com/gpuarray/gpuarray"
)

func ExampleSort() {
	dev, err := ga.Open()
	exitOn(err)
	defer dev.Close()

	x, err := ga.FromSlice(dev, []float32{3, 0, float32(math.NaN()), 2, 4}, ga.Shape{5})
	exitOn(err)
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
	exitOn(err)
	defer dev.Close()

	rows, err := ga.FromSlice(dev, []float32{1, 0, 0, 1, 1, 1}, ga.Shape{3, 2})
	exitOn(err)
	query, err := ga.FromSlice(dev, []float32{2, 1}, ga.Shape{2})
	exitOn(err)
	scores, ids := ga.TopK(ga.Sum(ga.Mul(rows, query), 1), 2, 0)
	fmt.Println(ga.ToSlice(ids))
	fmt.Println(ga.ToSlice(scores))
	// Output:
	// [2 0] <nil>
	// [3 2] <nil>
}

func ExampleUniqueCounts() {
	dev, err := ga.Open()
	exitOn(err)
	defer dev.Close()

	x, err := ga.FromSlice(dev, []int32{7, 2, 7, 7, 5}, ga.Shape{5})
	exitOn(err)
	values, counts, err := ga.UniqueCounts(x)
	exitOn(err)
	fmt.Println(ga.ToSlice(values))
	fmt.Println(ga.ToSlice(counts))
	// Output:
	// [2 5 7] <nil>
	// [1 1 3] <nil>
}

func ExampleSearchSorted() {
	dev, err := ga.Open()
	exitOn(err)
	defer dev.Close()
	edges, err := ga.FromSlice(dev, []float32{10, 20, 30}, ga.Shape{3})
	exitOn(err)
	x, err := ga.FromSlice(dev, []float32{25, 10, 99}, ga.Shape{3})
	exitOn(err)

	fmt.Println(ga.SearchSorted(edges, x), ga.SearchSortedRight(edges, x))
	// Output: [2 0 3] [2 1 3]
}
