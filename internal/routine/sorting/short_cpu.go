package sorting

import (
	"github.com/gpuarray/gpuarray/backend"
	"github.com/gpuarray/gpuarray/internal/plan"
	"github.com/gpuarray/gpuarray/internal/routine"
)

const (
	// cachedLength is that of the longest row that one core sorts by itself, within its cache.
	cachedLength = 1 << 15
	// insertedLength is the most elements that are sooner kept in order by insertion than sorted by digits.
	insertedLength = 32
)

// An entry is an element's key, and its position in its row.
type entry[W word] struct {
	key W
	at  uint16
}

// shortOnCPU gives each group some whole rows.
func (j job[W]) shortOnCPU(b *plan.Builder) {
	batch := 2 * cachedLength / j.length
	b.Run(plan.Stage{
		Reads:  []plan.Buffer{words("x", b.Packed(0))},
		Writes: []plan.Buffer{words("result", b.Output(0))},
		Grid:   backend.Line(routine.CeilDiv(j.rows, batch), 1),
		Go:     func(group int, args [][]byte) { j.sortRows(args, group*batch, min((group+1)*batch, j.rows)) },
	})
}

func (j job[W]) sortRows(args [][]byte, from, to int) {
	x, sortRow, room := routine.Elements[W](args, 0, j.rows*j.length), j.order.byDigits, 2*j.length
	if j.keep <= insertedLength {
		sortRow, room = j.order.byInsertion, j.keep
	}
	scratch := make([]entry[W], room)
	for r := from; r < to; r++ {
		row := x[r*j.length:][:j.length]
		sorted := sortRow(row, scratch)[:j.keep]
		if j.positions {
			result := routine.Elements[int64](args, 1, j.rows*j.keep)[r*j.keep:]
			for i, e := range sorted {
				result[i] = int64(e.at)
			}
		} else {
			result := routine.Elements[W](args, 1, j.rows*j.keep)[r*j.keep:]
			for i, e := range sorted {
				result[i] = row[e.at]
			}
		}
	}
}

// byInsertion fills least with the start of the sorted row, and returns it.
func (o order[W]) byInsertion(row []W, least []entry[W]) []entry[W] {
	last := len(least) - 1
	for at, v := range row {
		key := o.key(v)
		if at > last && key >= least[last].key {
			continue
		}
		i := min(at, last)
		for ; i > 0 && key < least[i-1].key; i-- {
			least[i] = least[i-1]
		}
		least[i] = entry[W]{key, uint16(at)}
	}
	return least
}

// byDigits returns the sorted row, in one half of scratch. It skips the digits in which no keys differ.
func (o order[W]) byDigits(row []W, scratch []entry[W]) []entry[W] {
	from, to := scratch[:len(row)], scratch[len(row):]
	var differing W
	for at, v := range row {
		from[at] = entry[W]{o.key(v), uint16(at)}
		differing |= from[at].key ^ from[0].key
	}
	for shift := uint(0); differing>>shift != 0; shift += digitBits {
		if uint8(differing>>shift) == 0 {
			continue
		}
		var next [digits]uint16
		for _, e := range from {
			next[digit(e.key, shift)]++
		}
		var sum uint16
		for d, count := range &next {
			next[d], sum = sum, sum+count
		}
		for _, e := range from {
			at := &next[digit(e.key, shift)]
			to[*at] = e
			*at++
		}
		from, to = to, from
	}
	return from
}
