package scatter

import (
	"math"

	"github.com/gpuarray/gpuarray/internal/dtype"
	"github.com/gpuarray/gpuarray/internal/errs"
	"github.com/gpuarray/gpuarray/internal/graph"
)

// maxBins bounds the time that it takes to send the edges to a GPU, among the arguments of kernels.
const maxBins = 1 << 20

// A Binning cuts the range from Lo to Hi into equal bins.
type Binning struct {
	Bins   int
	Lo, Hi float64
}

// Histogram returns the sum of the weights of x's elements in each bin. If weights is nil, it counts them.
func Histogram(name string, x, weights *graph.Node, b Binning) *graph.Node {
	switch {
	case x.Err != nil:
		return x
	case b.Bins < 1:
		return graph.Fail(name, errs.New(errs.ErrShape, "there must be 1 bin at least, not %d", b.Bins))
	case b.Bins > maxBins:
		return graph.Fail(name, errs.New(errs.ErrUnsupported, "%d bins are above the limit of %d: use Bincount", b.Bins, maxBins))
	case !(b.Lo <= b.Hi && b.Hi-b.Lo <= math.MaxFloat64):
		return graph.Fail(name, errs.New(errs.ErrShape, "the range from %v to %v is not finite and ascending", b.Lo, b.Hi))
	case b.Lo == b.Hi:
		b.Lo, b.Hi = b.Lo-0.5, b.Hi+0.5
	}
	return update{bins: &b}.tally(name, graph.Widen(x), weights, b.Bins)
}

// edges are a Binning's in the keys' own type. The host computes them, so they are the same on every device, with or
// without float64. A key belongs to the last bin whose least key is not above it.
type edges struct {
	bins  int    // that a key can reach
	table []byte // the least key of each, and then the greatest of the last

	origin, scale float64 // (key - origin) * scale is about its bin
	place         placer
}

// edges returns nil if no key of that type is in the range.
func (b Binning) edges(t dtype.Type) *edges {
	return [dtype.Count]func(Binning) *edges{
		dtype.Int8: edgesOf[int8], dtype.Int16: edgesOf[int16], dtype.Int32: edgesOf[int32], dtype.Int64: edgesOf[int64],
		dtype.Uint8: edgesOf[uint8], dtype.Uint16: edgesOf[uint16], dtype.Uint32: edgesOf[uint32], dtype.Uint64: edgesOf[uint64],
		dtype.Float32: edgesOf[float32], dtype.Float64: edgesOf[float64],
	}[t](b)
}

func edgesOf[K dtype.Real](b Binning) *edges {
	least, greatest := dtype.Bounds[K]()
	up, down := math.Ceil, math.Floor
	if dtype.Of[K]().IsFloat() { // conversion rounds to the nearest, as NumPy does
		up = func(v float64) float64 { return v }
		down = up
	}
	var table []K
	step := (b.Hi - b.Lo) / float64(b.Bins)
	for i := range b.Bins {
		edge := up(float64(float64(i)*step) + b.Lo) // the conversion forbids fusing
		if edge > float64(greatest) {
			break
		}
		table = append(table, dtype.Saturate(edge, least, greatest))
	}
	if len(table) == 0 || down(b.Hi) < float64(least) {
		return nil
	}
	table = append(table, dtype.Saturate(down(b.Hi), least, greatest))
	return &edges{len(table) - 1, dtype.Bytes(table), b.Lo, 1 / step, binPlacer(table, b.Lo, 1/step)}
}

// binPlacer is the CPU's form of place in head.tmpl.
func binPlacer[K dtype.Real](table []K, origin, scale float64) placer {
	bins := len(table) - 1
	return func(places []int64, keys []byte) {
		for i, key := range dtype.Slice[K](keys) {
			if !(key >= table[0] && key <= table[bins]) {
				places[i] = -1
				continue
			}
			bin := bins - 1
			if guess := (float64(key) - origin) * scale; guess >= 0 && guess < float64(bins) {
				bin = int(guess)
			}
			if key < table[bin] || bin+1 < bins && key >= table[bin+1] {
				bin = 0
				for above := bins; above-bin > 1; {
					if middle := (bin + above) / 2; key >= table[middle] {
						bin = middle
					} else {
						above = middle
					}
				}
			}
			places[i] = int64(bin)
		}
	}
}
