// Symbols writes a CUDA module's variables from Go, hands each to a kernel, and reads it back. A symbol is a Tile
// like any other. That goes for a __constant__ too, which no kernel may write: the kernel is given a copy, and
// that is copied back.
package main

import (
	_ "embed"
	"errors"
	"fmt"
	"io"

	ga "github.com/gpuarray/gpuarray"
	"github.com/gpuarray/gpuarray/examples/internal/example"
)

//go:embed symbols.cu
var source string

type addArgs struct {
	X         ga.Tile[int32]
	Amount, N int32
}

func main() { example.Main(run) }

func run(dev *ga.Device, out io.Writer) error {
	module, err := dev.Compile(ga.Source{CUDA: source})
	if errors.Is(err, ga.ErrUnsupported) {
		fmt.Fprintf(out, "symbols need CUDA, so there is nothing to show (%v)\n", err)
		return nil
	}
	if err != nil {
		return err
	}
	defer module.Close()
	add, err := ga.NewKernel[addArgs](module, "add")
	if err != nil {
		return err
	}

	in := []int32{1, 2, 3, 4}
	for _, symbol := range []struct{ kind, name string }{{"__device__", "dev_x"}, {"__constant__", "const_x"}} {
		x, err := ga.Symbol[int32](module, symbol.name)
		if err != nil {
			return err
		}
		if err := x.CopyFrom(in); err != nil {
			return err
		}
		if err := add.Launch(ga.Grid(len(in)), addArgs{X: x, Amount: 10, N: int32(len(in))}); err != nil {
			return err
		}
		got, err := ga.ToSlice(x)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%s %s: %v went in, and %v came out\n", symbol.kind, symbol.name, in, got)
	}
	return nil
}
