package gpuarray_test

import (
	"errors"
	"fmt"

	ga "github.com/gpuarray/gpuarray"
)

func ExampleDevice_Record() {
	dev, err := ga.Open()
	exitOn(err)
	defer dev.Close()
	x, err := ga.FromSlice(dev, []float32{0, 0, 64, 0, 0}, ga.Shape{5})
	exitOn(err)
	y, err := ga.New[float32](dev, x.Shape())
	exitOn(err)
	blur := func(u *ga.Array[float32]) ga.Expr[float32] {
		return ga.Scale(0.5, ga.Add(ga.Roll(u, 1, 0), ga.Roll(u, -1, 0)))
	}

	twoSteps, err := dev.Record(func(q *ga.Queue) error {
		return errors.Join(y.On(q).Set(blur(x)), x.On(q).Set(blur(y)))
	})
	exitOn(err)
	defer twoSteps.Close()
	for range 2 {
		err = twoSteps.Replay() // returns at once
		exitOn(err)
	}
	fmt.Println(ga.ToSlice(x))
	// Output: [16 4 24 4 16] <nil>
}
