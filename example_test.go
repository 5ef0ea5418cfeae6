package gpuarray_test

import (
	"errors"
	"fmt"
	"log"

	ga "github.com/gpuarray/gpuarray"
)

func Example() {
	dev, err := ga.Open() // the best GPU, else the CPU
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()

	// A failed call leaves a nil array, and the first call that does work on that reports it.
	x, _ := ga.FromSlice(dev, []float32{1, 2, 3, 4, 5, 6}, ga.Shape{2, 3})
	y, _ := ga.New[float32](dev, ga.Shape{2, 3})
	fmt.Println(y.Set(ga.Add(ga.Scale(2, x), y)))
	fmt.Println(ga.ToSlice(ga.Sum(ga.Square(ga.Sub(x, y)), 1)))
	// Output:
	// <nil>
	// [14 77] <nil>
}

func ExampleTile_Map() {
	dev, _ := ga.OpenNamed("cpu")
	defer dev.Close()
	x, _ := ga.New[int32](dev, ga.Shape{2, 4})

	left, right := x.Slice(ga.Whole(), ga.To(2)), x.Slice(ga.Whole(), ga.From(2))
	err := left.Map(func(data []int32) error {
		copy(data, []int32{1, 2, 3, 4})
		fmt.Println(errors.Is(x.Fill(9), ga.ErrMapped))
		return right.Fill(7) // shares no element with the map
	})
	fmt.Println(err)
	fmt.Println(ga.ToSlice(x))
	// Output:
	// true
	// <nil>
	// [1 2 7 7 3 4 7 7] <nil>
}

func ExampleSetAll() {
	dev, _ := ga.OpenNamed("cpu")
	defer dev.Close()
	a, _ := ga.FromSlice(dev, []int{0}, nil)
	b, _ := ga.FromSlice(dev, []int{1}, nil)
	for range 10 {
		if err := ga.SetAll(a.Assign(b), b.Assign(ga.Add(a, b))); err != nil {
			fmt.Println(err)
		}
	}
	fmt.Println(ga.Value(a))
	// Output: 55 <nil>
}

func ExampleExpr_KeepDims() {
	dev, _ := ga.OpenNamed("cpu")
	defer dev.Close()
	x, _ := ga.FromSlice(dev, []float64{1, 3, 2, 8}, ga.Shape{2, 2})
	fmt.Println(ga.ToSlice(ga.Div(x, ga.Sum(x, 1).KeepDims())))
	// Output: [0.25 0.75 0.2 0.8] <nil>
}

func ExampleWrap() {
	dev, _ := ga.OpenNamed("cpu")
	defer dev.Close()
	pixels := []int16{1, 2, 99, 3, 4, 99} // two rows, with padding after each
	x, _ := ga.Wrap(dev, pixels, ga.Shape{2, 2}, ga.Strides(3, 1))
	fmt.Println(x.Set(ga.Scale(10, x)), x.Close(), pixels)
	// Output: <nil> <nil> [10 20 99 30 40 99]
}

func ExampleAdd_mistake() {
	sum := ga.Add(ga.Iota[int](12).Reshape(3, 4), ga.Iota[int](5))
	fmt.Println(ga.Neg(sum).Err())
	// Output: gpuarray: Add: shapes (3, 4) and (5) do not broadcast
}
