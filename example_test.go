package gpuarray_test

import (
	"fmt"
	"log"

	ga "github.com/gpuarray/gpuarray"
)

func exitOn(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func Example() {
	const rows, cols = 2, 3
	samples := []float32{1, 2, 3, 4, 5, 9}

	dev, err := ga.Open() // the best GPU, else the CPU
	exitOn(err)
	defer dev.Close()

	x, err := ga.FromSlice(dev, samples, ga.Shape{rows, cols})
	exitOn(err)
	y, err := ga.New[float32](dev, ga.Shape{rows, cols}, ga.HostVisible)
	exitOn(err)

	err = y.Set(ga.Add(ga.Scale(2, x), y)) // one kernel; returns at once
	exitOn(err)
	mse, err := ga.Value(ga.Mean(ga.Square(ga.Sub(x, y)))) // one pass, no temporary array
	exitOn(err)

	for tile := range y.Tiles(256, 256) {
		err = tile.Map(func(data []float32) error { // waits only for work on this tile
			data[0] = mse
			return nil
		})
		exitOn(err)
	}
	fmt.Printf("%.1f\n", y)
	// Output:
	// [[22.7  4.0  6.0]
	//  [ 8.0 10.0 18.0]]
}
