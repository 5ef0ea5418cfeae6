package gpuarray_test

import (
	"errors"
	"fmt"

	ga "github.com/gpuarray/gpuarray"
)

func ExampleNew() {
	dev, err := ga.Open()
	exitOn(err)
	defer dev.Close()

	y, err := ga.New[int32](dev, ga.Shape{2, 3})
	exitOn(err)
	defer y.Close()
	fmt.Println(y)
	// Output:
	// [[0 0 0]
	//  [0 0 0]]
}

func ExampleFromSlice() {
	dev, err := ga.Open()
	exitOn(err)
	defer dev.Close()

	x, err := ga.FromSlice(dev, []float32{1, 2, 3, 4, 5, 6}, ga.Shape{2, 3})
	exitOn(err)
	defer x.Close()
	fmt.Println(x)
	// Output:
	// [[1. 2. 3.]
	//  [4. 5. 6.]]
}

func ExampleWrap() {
	dev, err := ga.Open()
	exitOn(err)
	defer dev.Close()
	pixels := []int16{1, 2, 99, 3, 4, 99} // two rows, with padding after each
	x, err := ga.Wrap(dev, pixels, ga.Shape{2, 2}, ga.Strides(3, 1))
	exitOn(err)
	fmt.Println(x.Set(ga.Scale(10, x)), x.Close(), pixels)
	// Output: <nil> <nil> [10 20 99 30 40 99]
}

func ExampleRequire() {
	dev, err := ga.OpenNamed("cpu")
	exitOn(err)
	defer dev.Close()
	shape := ga.Shape{1024}

	x, err := ga.New[float32](dev, shape, ga.HostVisible) // a wish: falls back to DeviceLocal
	exitOn(err)
	p, err := x.Placement() // what it got, why, and whether that is zero-copy
	exitOn(err)
	_, err = ga.New[float32](dev, shape, ga.Require(ga.SVM)) // a demand: ErrUnsupported if it cannot be had
	fmt.Println(p.Storage, p.ZeroCopy, errors.Is(err, ga.ErrUnsupported))
	// Output: HostPointer true true
}

func ExampleArray_Slice() {
	dev, err := ga.Open()
	exitOn(err)
	defer dev.Close()
	x, err := ga.FromSlice(dev, []float32{1, 2, 3, 4, 5, 6}, ga.Shape{2, 3})
	exitOn(err)

	column := x.Slice(ga.Whole(), ga.At(-1)) // NumPy's x[:, -1]
	err = column.Fill(0)
	exitOn(err)
	fmt.Println(x.Transpose())
	// Output:
	// [[1. 4.]
	//  [2. 5.]
	//  [0. 0.]]
}

func ExampleIndex_Step() {
	dev, err := ga.Open()
	exitOn(err)
	defer dev.Close()
	x, err := ga.FromSlice(dev, []float32{1, 2, 3, 4, 5, 6}, ga.Shape{2, 3})
	exitOn(err)

	fmt.Println(x.Slice(ga.At(0), ga.Whole().Step(-1)))
	fmt.Println(x.Slice(ga.At(1), ga.From(0).Step(2)))
	// Output:
	// [3. 2. 1.]
	// [4. 6.]
}

func ExampleArray_Reshape() {
	dev, err := ga.Open()
	exitOn(err)
	defer dev.Close()
	x, err := ga.FromSlice(dev, []float32{1, 2, 3, 4, 5, 6}, ga.Shape{2, 3})
	exitOn(err)

	fmt.Println(x.Reshape(-1))
	fmt.Println(errors.Is(x.Transpose().Reshape(-1).Err(), ga.ErrShape)) // a window never copies
	fmt.Println(x.Transpose().Expr().Reshape(-1))                        // an expression may
	// Output:
	// [1. 2. 3. 4. 5. 6.]
	// true
	// [1. 4. 2. 5. 3. 6.]
}

func ExampleArray_Transpose() {
	dev, err := ga.Open()
	exitOn(err)
	defer dev.Close()
	images, err := ga.New[uint8](dev, ga.Shape{8, 48, 64, 3})
	exitOn(err)

	fmt.Println(images.Transpose(0, 3, 1, 2).Shape(), images.Transpose().Shape())
	// Output: (8, 3, 48, 64) (3, 64, 48, 8)
}

func ExampleArray_Tiles() {
	dev, err := ga.Open()
	exitOn(err)
	defer dev.Close()
	x, err := ga.FromSlice(dev, []float32{1, 2, 3, 4, 5, 6}, ga.Shape{2, 3})
	exitOn(err)

	for tile := range x.Tiles(2, 2) {
		fmt.Println(tile.Origin(), tile.Shape(), ga.Sum(tile))
	}
	// Output:
	// [0 0] (2, 2) 12.0
	// [0 2] (2, 1) 9.0
}

func ExampleArray_Split() {
	dev, err := ga.Open()
	exitOn(err)
	defer dev.Close()
	x, err := ga.New[float32](dev, ga.Shape{4096}, ga.SubBuffer)
	exitOn(err)

	for part := range x.Split(2) {
		fmt.Println(part.Origin(), part.Shape())
	}
	// Output:
	// [0] (2048)
	// [2048] (2048)
}
