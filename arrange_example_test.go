package gpuarray_test

import (
	"errors"
	"fmt"

	ga "github.com/gpuarray/gpuarray"
)

func ExampleTake() {
	dev, err := ga.Open()
	exitOn(err)
	defer dev.Close()
	x, err := ga.FromSlice(dev, []float32{1, 2, 3, 4, 5, 6}, ga.Shape{2, 3})
	exitOn(err)

	ix, err := ga.FromSlice(dev, []int32{2, 0}, ga.Shape{2})
	exitOn(err)

	fmt.Println(ga.Take(x, ix, 1))
	_, err = ga.ToSlice(ga.Take(x, ix, 0)) // there is no row 2
	fmt.Println(errors.Is(err, ga.ErrIndex))
	// Output:
	// [[3. 1.]
	//  [6. 4.]]
	// true
}

func ExampleTakeAlongAxis() {
	dev, err := ga.Open()
	exitOn(err)
	defer dev.Close()
	x, err := ga.FromSlice(dev, []float32{1, 2, 3, 4, 5, 6}, ga.Shape{2, 3})
	exitOn(err)

	best := ga.ArgMax(x, 1).KeepDims()
	fmt.Println(ga.ToSlice(ga.TakeAlongAxis(x, best, 1)))
	// Output: [3 6] <nil>
}

func ExampleShift() {
	dev, err := ga.Open()
	exitOn(err)
	defer dev.Close()
	x, err := ga.FromSlice(dev, []int32{1, 4, 9, 16}, ga.Shape{4})
	exitOn(err)

	previous := ga.Shift(x, 1, 0, ga.BorderEdge)
	fmt.Println(previous, ga.Sub(x, previous))
	// Output: [1 1 4 9] [0 3 5 7]
}

func ExampleRoll() {
	fmt.Println(ga.Roll(ga.Iota[int32](5), 2, 0))
	// Output: [3 4 0 1 2]
}

func ExamplePad() {
	fmt.Println(ga.Pad(ga.Iota[int32](3), 2, 1, 0, ga.BorderReflect))
	// Output: [2 1 0 1 2 1]
}

func ExampleConcatenate() {
	dev, err := ga.Open()
	exitOn(err)
	defer dev.Close()
	x, err := ga.FromSlice(dev, []float32{1, 2, 3, 4, 5, 6}, ga.Shape{2, 3})
	exitOn(err)

	fmt.Println(ga.Concatenate(1, x, ga.Sum(x, 1).KeepDims()))
	// Output:
	// [[ 1.  2.  3.  6.]
	//  [ 4.  5.  6. 15.]]
}

func ExampleStack() {
	i := ga.Iota[int32](3)
	fmt.Println(ga.Stack(0, i, ga.Square(i)))
	// Output:
	// [[0 1 2]
	//  [0 1 4]]
}
