package gonummat_test

import (
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	ga "github.com/gpuarray/gpuarray"
	"github.com/gpuarray/gpuarray/interop/gonummat"
)

func exitOn(err error) {
	if err != nil {
		log.Panic(err)
	}
}

// The device forms a product in float32, and gonum finds its determinant.
func Example() {
	dev, err := ga.Open()
	exitOn(err)
	defer dev.Close()
	m := mat.NewDense(3, 2, []float64{1, 0, 1, 1, 1, 2})

	x, err := gonummat.FromMatrix[float32](dev, m)
	exitOn(err)
	gram, err := gonummat.ToDense(ga.MatMul(x.Transpose(), x))
	exitOn(err)
	fmt.Printf("%.1f\n", mat.Det(gram))
	// Output: 6.0
}

func ExampleFromVector() {
	dev, err := ga.Open()
	exitOn(err)
	defer dev.Close()

	x, err := gonummat.FromVector[float32](dev, mat.NewVecDense(3, []float64{1, 2, 3}))
	exitOn(err)
	sums, err := gonummat.ToVecDense(ga.CumSum(x, 0))
	exitOn(err)
	fmt.Println(sums.RawVector().Data)
	// Output: [1 3 6]
}

func ExampleWrapMatrix() {
	dev, err := ga.Open()
	exitOn(err)
	defer dev.Close()
	m := mat.NewDense(2, 3, []float64{1, 2, 3, 4, 5, 6})

	x, err := gonummat.WrapMatrix(dev, m.Slice(0, 2, 1, 3))
	exitOn(err)
	exitOn(x.Set(ga.Square(x)))
	exitOn(x.Close()) // m is ours again
	fmt.Println(m.RawRowView(0), m.RawRowView(1))
	// Output: [1 4 9] [4 25 36]
}

func ExampleMapDense() {
	dev, err := ga.Open()
	exitOn(err)
	defer dev.Close()
	x, err := ga.FromSlice(dev, []float64{2, 0, 0, 4}, ga.Shape{2, 2}, ga.HostVisible)
	exitOn(err)

	exitOn(gonummat.MapDense(x.Tile(), func(m *mat.Dense) error { return m.Inverse(m) }))
	fmt.Println(ga.Sum(x, 1))
	// Output: [0.5  0.25]
}
