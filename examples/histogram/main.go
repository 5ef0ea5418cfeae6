// Histogram counts random samples into bins with a kernel in Go that uses atomics, and draws the bell curve.
//
//	go run ./examples/histogram -n 100000000 -bins 40
package main

import (
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"

	ga "github.com/gpuarray/gpuarray"
	"github.com/gpuarray/gpuarray/examples/internal/example"
)

const (
	low, high = -4, 4 // standard deviations
	groupSize = 256

	maxSamples = 2_000_000_000 // leaves the kernel's index room for its last stride
)

func main() {
	n := flag.Int("n", 10_000_000, "the number of `samples`")
	bins := flag.Int("bins", 32, "the number of `bins`, which must fit in a group's memory")
	flag.Parse()
	example.Main(func(dev *ga.Device, out io.Writer) error { return run(dev, out, *n, *bins) })
}

func run(dev *ga.Device, out io.Writer, n, bins int) error {
	if n < 0 || n > maxSamples || bins < 1 {
		return fmt.Errorf("-n must be from 0 to %d, and -bins at least 1", maxSamples)
	}
	samples, err := ga.FromSlice(dev, bell(n), ga.Shape{n})
	if err != nil {
		return err
	}
	defer samples.Close()
	counts, err := histogram(samples.View(), bins)
	if err != nil {
		return err
	}

	tallest, outside := float64(max(slices.Max(counts), 1)), n
	for i, count := range counts {
		from := low + (high-low)*float64(i)/float64(bins)
		fmt.Fprintf(out, "%6.2f %9d %s\n", from, count, strings.Repeat("█", int(60*float64(count)/tallest)))
		outside -= int(count)
	}
	fmt.Fprintf(out, "%d of %d samples fell outside\n", outside, n)
	return nil
}

// histogram counts at most maxSamples samples, in equal bins from low up to high.
func histogram(samples ga.View[float32], bins int) ([]uint32, error) {
	counts, err := ga.New[uint32](samples.Device(), ga.Shape{bins})
	if err != nil {
		return nil, err
	}
	defer counts.Close()
	if err := tallyLaunch(gridFor(samples.Shape().Size()), samples, low, float32(bins)/(high-low), counts.Tile()); err != nil {
		return nil, err
	}
	return ga.ToSlice(counts)
}

// gridFor gives each thread enough samples to repay the merging of its group's histogram.
func gridFor(samples int) ga.GridSpec {
	const perThread = 256
	return ga.Grid((samples + perThread - 1) / perThread).Group(groupSize)
}

// bell returns samples of the standard normal distribution.
func bell(n int) []float32 {
	random := rand.New(rand.NewPCG(1, 2))
	samples := make([]float32, n)
	for i := range samples {
		samples[i] = float32(random.NormFloat64())
	}
	return samples
}
