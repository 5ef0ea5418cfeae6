package gpuarray_test

import (
	"errors"
	"fmt"
	"log"

	ga "github.com/gpuarray/gpuarray"
)

func ExampleDevice_Record() {
	dev, err := ga.Open()
	if err != nil {
		log.Fatal(err)
	}
	x, _ := ga.FromSlice(dev, []float32{0, 0, 64, 0, 0}, ga.Shape{5})
	y, _ := ga.New[float32](dev, x.Shape())
	blur := func(u *ga.Array[float32]) ga.Expr[float32] {
		return ga.Scale(0.5, ga.Add(ga.Roll(u, 1, 0), ga.Roll(u, -1, 0)))
	}

	twoSteps, err := dev.Record(func(q *ga.Queue) error {
		return errors.Join(y.On(q).Set(blur(x)), x.On(q).Set(blur(y)))
	})
	for i := 0; i < 2 && err == nil; i++ {
		err = twoSteps.Replay()
	}
	fmt.Println(ga.ToSlice(x))
	fmt.Println(errors.Join(err, twoSteps.Close(), dev.Close()))
	// Output:
	// [16 4 24 4 16] <nil>
	// <nil>
}
