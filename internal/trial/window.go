package trial

import (
	"slices"

	ga "github.com/gpuarray/gpuarray"
	"github.com/gpuarray/gpuarray/internal/reference"
)

// A Cut is a kind of window.
type Cut string

// The cuts.
const (
	Whole       Cut = "whole"
	Aligned     Cut = "aligned"     // whole rows
	Unaligned   Cut = "unaligned"   // a contiguous run, cut from another
	Strided     Cut = "strided"     // every few elements, forwards or backwards
	Interleaved Cut = "interleaved" // a tile of a 2-D grid
)

// Cuts lists them all.
var Cuts = []Cut{Whole, Aligned, Unaligned, Strided, Interleaved}

// A window is a tile, and the places of its elements in the model.
type window struct {
	array  *array
	tile   ga.Tile[int32]
	places []int
}

// windows returns two windows of one shape, of the same array or not.
func (p *program) windows() (a, b window) {
	cut := p.Cuts[p.rng.IntN(len(p.Cuts))]
	height, length := 1+p.rng.IntN(4), 2+p.rng.IntN(200)
	return p.window(cut, height, length), p.window(cut, height, length)
}

func (p *program) window(cut Cut, height, length int) window {
	const size = rows * columns
	a := p.arrays[p.rng.IntN(len(p.arrays))]
	w := window{array: a}
	switch cut {
	case Aligned:
		top := p.rng.IntN(rows - height + 1)
		w.tile, w.places = a.Slice(ga.Range(top, top+height)), reference.Steps(top*columns, (top+height)*columns, 1)
	case Unaligned:
		start := 1 + p.rng.IntN(size-length)
		w.tile = a.Reshape(-1).Slice(ga.From(1)).Slice(ga.Range(start-1, start-1+length))
		w.places = reference.Steps(start, start+length, 1)
	case Strided:
		step := 2 + p.rng.IntN(3)
		start := p.rng.IntN(size - length*step)
		w.tile = a.Reshape(-1).Slice(ga.Range(start, start+length*step).Step(step))
		w.places = reference.Steps(start, start+length*step, step)
		if p.rng.IntN(2) == 0 {
			w.tile = w.tile.Slice(ga.Whole().Step(-1))
			slices.Reverse(w.places)
		}
	case Interleaved:
		const tall, wide = 4, 32
		tiles := slices.Collect(a.Tiles(tall, wide))
		i := p.rng.IntN(len(tiles))
		top, left := i/(columns/wide)*tall, i%(columns/wide)*wide
		w.tile = tiles[i]
		w.places = reference.Make([]int{tall, wide}, func(at []int) int { return (top+at[0])*columns + left + at[1] }).Data
	default:
		w.tile, w.places = a.Tile(), reference.Steps(0, size, 1)
	}
	return w
}

func (w window) load() []int32 {
	values := make([]int32, len(w.places))
	for i, place := range w.places {
		values[i] = w.array.model[place]
	}
	return values
}

// store never fails; it has a result so that it can end a check.
func (w window) store(values []int32) error {
	for i, place := range w.places {
		w.array.model[place] = values[i]
	}
	return nil
}

func (w window) meets(other window) bool {
	var taken [rows * columns]bool
	for _, place := range w.places {
		taken[place] = true
	}
	return w.array == other.array && slices.ContainsFunc(other.places, func(place int) bool { return taken[place] })
}
