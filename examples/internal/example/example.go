// Package example is the frame that the examples share.
package example

import (
	"errors"
	"fmt"
	"io"
	"os"

	ga "github.com/gpuarray/gpuarray"
	"github.com/gpuarray/gpuarray/mapping"
)

// Main opens the best device, or the one that GPUARRAY_DEVICE names, and runs an example on it.
func Main(run func(dev *ga.Device, out io.Writer) error) {
	dev, err := ga.Open()
	if err == nil {
		fmt.Printf("device: %s, because %s\n", dev, dev.Why())
		err = errors.Join(run(dev, os.Stdout), dev.Close())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// Describe says which storage a tile got.
func Describe[T ga.Element](out io.Writer, t ga.Tile[T]) error {
	p, err := t.Placement()
	if err == nil {
		fmt.Fprintf(out, "storage: %s (%s); zero-copy: %t\n", p.Storage, p.Reason, p.ZeroCopy)
	}
	return err
}

// Expect checks on the host that every element of a view is want.
func Expect[T ga.Element](v ga.View[T], want T) error {
	return v.MapRead(func(r mapping.Reader[T]) error {
		for i, got := range r.All() {
			if got != want {
				return fmt.Errorf("element %d is %v, not %v", i, got, want)
			}
		}
		return nil
	})
}
