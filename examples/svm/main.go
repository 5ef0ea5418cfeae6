// Svm sends a sentinel from the host through a kernel and back, in shared virtual memory. Where the device has
// none, or none that works, the same code runs on a buffer, and the array says why. To see that on any machine:
//
//	GPUARRAY_DEVICE=strict:broken-svm go run ./examples/svm
package main

import (
	"fmt"
	"io"

	ga "github.com/gpuarray/gpuarray"
	"github.com/gpuarray/gpuarray/examples/internal/example"
)

func main() { example.Main(run) }

func run(dev *ga.Device, out io.Writer) error {
	x, err := ga.New[uint32](dev, ga.Shape{1024}, ga.SVM)
	if err != nil {
		return err
	}
	defer x.Close()
	if err := example.Describe(out, x.Tile()); err != nil {
		return err
	}

	const sentinel uint32 = 0xdeadbeef
	err = x.MapWrite(func(data []uint32) error {
		for i := range data {
			data[i] = sentinel
		}
		return nil
	})
	if err != nil {
		return err
	}
	if err := x.Set(ga.BitNot(x)); err != nil {
		return err
	}
	if err := example.Expect(x.View(), ^sentinel); err != nil {
		return err
	}
	fmt.Fprintf(out, "the host wrote %#x, a kernel flipped its bits, and the host read %#x\n", sentinel, ^sentinel)
	return nil
}
