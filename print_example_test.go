package gpuarray_test

import (
	"fmt"

	ga "github.com/gpuarray/gpuarray"
)

func ExampleView_Format() {
	dev, err := ga.Open()
	exitOn(err)
	defer dev.Close()
	x, err := ga.Eval(ga.Iota[float32](2000).Reshape(2, 1000), dev)
	exitOn(err)

	fmt.Println(ga.Cast[int32](x))
	fmt.Printf("%.2f\n", ga.Mean(x, 1))
	fmt.Println(x.Reshape(3))
	// Output:
	// [[   0    1    2 ...  997  998  999]
	//  [1000 1001 1002 ... 1997 1998 1999]]
	// [ 499.50 1499.50]
	// <gpuarray: Reshape: the 2000 elements of shape (2, 1000) do not make shape (3)>
}
