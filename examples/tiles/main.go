// Tiles writes a pattern into one 256 KiB tile of a 1 MiB array, and reads it back through the parent.
// The tile takes no memory of its own: to the driver it is a sub-buffer.
package main

import (
	"fmt"
	"io"
	"slices"

	ga "github.com/gpuarray/gpuarray"
	"github.com/gpuarray/gpuarray/examples/internal/example"
)

func main() { example.Main(run) }

func run(dev *ga.Device, out io.Writer) error {
	const (
		length         = 1 << 20 / 4
		pattern uint32 = 0xa5a5a5a5
	)
	parent, err := ga.New[uint32](dev, ga.Shape{length}, ga.SubBuffer)
	if err != nil {
		return err
	}
	defer parent.Close()

	tile := slices.Collect(parent.Split(4))[1]
	if err := example.Describe(out, tile); err != nil {
		return err
	}
	p, err := tile.Placement()
	if err != nil {
		return err
	}
	start, size := tile.Origin()[0], tile.Shape()[0]
	fmt.Fprintf(out, "the tile has %d KiB from byte %d; a sub-buffer: %t\n", 4*size>>10, 4*start, p.SubBuffer)
	if err := tile.Fill(pattern); err != nil {
		return err
	}

	want := make([]uint32, length)
	copy(want[start:], slices.Repeat([]uint32{pattern}, size))
	got, err := ga.ToSlice(parent)
	if err != nil {
		return err
	}
	if !slices.Equal(got, want) {
		return fmt.Errorf("the parent does not hold %#x in the tile and 0 elsewhere", pattern)
	}
	fmt.Fprintf(out, "the parent holds %#x there, and 0 elsewhere\n", pattern)
	return nil
}
