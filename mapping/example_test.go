package mapping_test

import (
	"errors"
	"fmt"
	"log"

	ga "github.com/gpuarray/gpuarray"
	"github.com/gpuarray/gpuarray/mapping"
)

func exitOn(err error) {
	if err != nil {
		log.Panic(err)
	}
}

// A map can outlast the function that began it.
func ExampleMapping() {
	dev, err := ga.Open()
	exitOn(err)
	defer dev.Close()
	x, err := ga.New[int32](dev, ga.Shape{3}, ga.HostVisible)
	exitOn(err)

	m, err := x.BeginMap(mapping.WriteOnly)
	exitOn(err)
	copy(m.Data(), []int32{1, 2, 3})
	fmt.Println(errors.Is(x.Fill(0), ga.ErrMapped))
	exitOn(m.Unmap())
	fmt.Println(x)
	// Output:
	// true
	// [1 2 3]
}

func ExampleReader() {
	dev, err := ga.Open()
	exitOn(err)
	defer dev.Close()
	x, err := ga.FromSlice(dev, []int32{5, 6, 7}, ga.Shape{3})
	exitOn(err)

	exitOn(x.MapRead(func(r mapping.Reader[int32]) error {
		fmt.Println(r.Len(), r.At(0), r.At(-1))
		return nil
	}))
	// Output: 3 5 7
}
