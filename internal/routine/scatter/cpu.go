package scatter

import (
	"github.com/gpuarray/gpuarray/backend"
	"github.com/gpuarray/gpuarray/internal/dtype"
	"github.com/gpuarray/gpuarray/internal/op"
	"github.com/gpuarray/gpuarray/internal/plan"
	"github.com/gpuarray/gpuarray/internal/routine"
)

const (
	// block is how many keys are placed at a time.
	block = 512
	// groupWork is enough values to hide the cost of handing out a group.
	groupWork = 1 << 15
	// crowded is how many values there must be for each element, for a private copy of the result to pay.
	crowded = 16
)

// A placer finds each key's position on the axis, or -1 if it has none.
type placer func(places []int64, keys []byte)

func indexPlacer(t dtype.Type, length int64) placer {
	cast := op.Cast(dtype.Int64, t)
	return func(places []int64, keys []byte) {
		if t.Size() == 8 {
			copy(dtype.Bytes(places), keys)
		} else {
			cast.Loop(dtype.Bytes(places), keys, nil, nil)
		}
		for i, p := range places {
			places[i] = min(max(p+p>>63&length, 0), length-1)
		}
	}
}

// A move takes a run of values to a run of the result. Each is counted in runs.
type move struct{ to, from int }

// A mover makes moves, in order, of runs of that many elements.
type mover func(out, values []byte, moves []move, run, step int)

var (
	setters = map[int]mover{1: set[uint8], 2: set[uint16], 4: set[uint32], 8: set[uint64], 16: set[complex128]}
	adders  = [dtype.Count]mover{
		dtype.Int32: add[uint32], dtype.Uint32: add[uint32], dtype.Int64: add[uint64], dtype.Uint64: add[uint64],
		dtype.Float32: add[float32], dtype.Float64: add[float64], dtype.Complex64: add[complex64], dtype.Complex128: add[complex128],
	}
)

func set[T dtype.Native](outBytes, valueBytes []byte, moves []move, run, step int) {
	out, values := dtype.Slice[T](outBytes), dtype.Slice[T](valueBytes)
	for _, m := range moves {
		for i := range run {
			out[m.to*run+i] = values[(m.from*run+i)*step]
		}
	}
}

func add[T dtype.Native](outBytes, valueBytes []byte, moves []move, run, step int) {
	out, values := dtype.Slice[T](outBytes), dtype.Slice[T](valueBytes)
	for _, m := range moves {
		for i := range run {
			out[m.to*run+i] += values[(m.from*run+i)*step]
		}
	}
}

// A walk goes through a job's values in order. It takes at once each run of neighbours that share a key.
type walk struct {
	job
	place      placer
	move       mover
	run, lanes int // whose product is inner
}

func (j job) onCPU(b *plan.Builder) {
	w := walk{j, indexPlacer(j.keys.Type, int64(j.length)), adders[j.out.Type], j.inner, 1}
	if j.edges != nil {
		w.place = j.edges.place
	}
	if j.mode == Set {
		w.move = setters[j.out.Type.Size()]
	}
	if j.eachLine {
		w.run, w.lanes = 1, j.inner
	}
	if parts := j.updates() / max(groupWork, crowded*j.size()); j.mode != Set && parts > 1 {
		w.splitValues(b, parts)
	} else {
		w.splitResult(b)
	}
}

// splitResult gives each group a part of the result, and has it pass over the values that go elsewhere. Every element
// meets its values in order, however many groups there are.
func (w walk) splitResult(b *plan.Builder) {
	runs, perMatrix := w.size()/w.run, w.length*w.lanes
	share := routine.CeilDiv(runs, min(b.Units, routine.CeilDiv(w.updates(), groupWork)))
	b.Run(w.stage(w.out, routine.CeilDiv(runs, share), func(group int, args [][]byte) {
		lo, hi := group*share, min((group+1)*share, runs)
		from, to := lo/perMatrix*w.given*w.lanes, routine.CeilDiv(hi, perMatrix)*w.given*w.lanes
		w.over(args, bytesOf(args, 2, w.out), from, to, lo, hi)
	}))
}

// splitValues gives each group a part of the values to add up by itself, and then adds those sums in order.
func (w walk) splitValues(b *plan.Builder, parts int) {
	t, size := w.out.Type, w.size()*w.out.Type.Size()
	sums, runs := b.Temp(t, parts, w.size()), w.updates()/w.run
	share := routine.CeilDiv(runs, parts)
	b.Run(w.stage(sums, parts, func(part int, args [][]byte) {
		own := dtype.Make(size) // neighbours in sums would fight over cache lines
		w.over(args, own, part*share, min((part+1)*share, runs), 0, w.size()/w.run)
		copy(bytesOf(args, 2, sums)[part*size:], own)
	}))

	join, band := op.Lookup("Add", t).Loop, block*t.Size()
	b.Run(plan.Stage{
		Reads: []plan.Buffer{{Name: "sums", Operand: sums}}, Writes: []plan.Buffer{{Name: "out", Operand: w.out}},
		Grid: backend.Line(routine.CeilDiv(size, band), 1),
		Go: func(group int, args [][]byte) {
			out := bytesOf(args, 1, w.out)[group*band : min((group+1)*band, size)]
			for part := range parts {
				join(out, out, bytesOf(args, 0, sums)[part*size+group*band:][:len(out)], nil)
			}
		},
	})
}

func (w walk) stage(out plan.Operand, groups int, f backend.Func) plan.Stage {
	return plan.Stage{
		Reads:  []plan.Buffer{{Name: "keys", Operand: w.keys}, {Name: "values", Operand: w.values}},
		Writes: []plan.Buffer{{Name: "out", Operand: out}}, Grid: backend.Line(groups, 1), Go: f,
	}
}

// over takes the runs of values from one up to another, and moves those that go to the runs of out from lo up to hi.
func (w walk) over(args [][]byte, out []byte, from, to, lo, hi int) {
	keys, values, keySize := bytesOf(args, 0, w.keys), bytesOf(args, 1, w.values), w.keys.Type.Size()
	places, moves, perMatrix, lanes := make([]int64, block), make([]move, block), w.given*w.lanes, w.lanes
	for from < to {
		matrix, key := from/perMatrix, from%perMatrix
		n, lane, first := min(block, to-from, perMatrix-key), key%lanes, matrix*w.length*lanes
		if w.eachLine {
			key = from
		}
		w.place(places[:n], keys[key*keySize:][:n*keySize])
		kept := 0
		for i, place := range places[:n] {
			target := first + int(place)*lanes + lane
			moves[kept] = move{target, from + i}
			if uint(target-lo) < uint(hi-lo) { // bins are a vector, so no place of -1 passes
				kept++
			}
			if lane++; lane == lanes {
				lane = 0
			}
		}
		w.move(out, values, moves[:kept], w.run, w.step)
		from += n
	}
}

// bytesOf returns the memory of a packed buffer.
func bytesOf(args [][]byte, buffer int, o plan.Operand) []byte {
	all, first := routine.Memory[byte](args, buffer)
	return all[first*o.Type.Size():][:o.Size()*o.Type.Size()]
}
