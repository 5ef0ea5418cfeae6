package scatter

import (
	"embed"
	"fmt"
	"math"
	"math/bits"

	"github.com/gpuarray/gpuarray/backend"
	"github.com/gpuarray/gpuarray/internal/dtype"
	"github.com/gpuarray/gpuarray/internal/plan"
	"github.com/gpuarray/gpuarray/internal/routine"
)

//go:embed source/*.tmpl
var files embed.FS

var sources = routine.NewSources(files)

const (
	// addItems is how many values a thread adds at a time, to have several loads in flight.
	addItems = 8
	// maxCopies is the most private copies of the result in a group: one for each bank of its memory.
	maxCopies = 32
)

type model struct {
	Key, Value dtype.Type
	Index      dtype.Type // which holds any position, and its sum with the threads of a grid
	Threads    int
	Flat       bool // the result is a vector

	Step   string     // of a Set: "clear", "claim" or "write"
	Winner dtype.Type // which numbers the keys of a line
	Races  bool       // a line has several

	Items          int
	Binned, Counts bool
	Sum            dtype.Type // of a part of a Value, within a group
	Slots          int        // for those in a group's memory, or 0 if values go straight to the result
}

func (j job) model(b *plan.Builder) model {
	m := model{Key: j.keys.Type, Value: j.out.Type, Index: dtype.Uint32, Threads: min(b.MaxGroup, 256), Flat: j.size() == j.length}
	if max(j.size(), j.updates()) > math.MaxInt32/2 {
		m.Index = dtype.Uint64
	}
	return m
}

// stageOnGPU returns one that reads the keys, and knows the job's shape.
func (j job) stageOnGPU(b *plan.Builder, file string, m model, groups int) plan.Stage {
	eachLine := 0
	if j.eachLine {
		eachLine = 1
	}
	return plan.Stage{
		Reads: []plan.Buffer{{Name: "keys", Operand: j.keys}},
		Numbers: []plan.Number{
			{Name: "updates", Value: j.updates()}, {Name: "length", Value: j.length}, {Name: "given", Value: j.given},
			{Name: "inner", Value: j.inner}, {Name: "each_line", Value: eachLine}, {Name: "value_step", Value: j.step},
		},
		Text: routine.Text(b, sources, file, m), Grid: backend.Line(groups, m.Threads),
	}
}

// setOnGPU first finds the last key to name each place, so that only one thread writes there. Only places that are
// named are touched, so a small update of a large array is quick.
func (j job) setOnGPU(b *plan.Builder) {
	winner := dtype.Uint32
	if j.given > math.MaxInt32 {
		winner = dtype.Uint64
	}
	step := func(j job, name string, writes plan.Buffer) plan.Stage {
		m := j.model(b)
		m.Step, m.Winner, m.Races = name, winner, j.given > 1
		s := j.stageOnGPU(b, "set.tmpl", m, routine.CeilDiv(j.updates(), m.Threads))
		s.Writes = []plan.Buffer{writes}
		return s
	}
	last := step(j, "write", plan.Buffer{Name: "out", Operand: j.out})
	if claims := j; j.given > 1 {
		if !j.eachLine {
			claims.outer, claims.inner = 1, 1
		}
		winners := plan.Buffer{Name: "winners", Operand: b.Temp(winner, claims.size())}
		if claims.size() <= crowded*claims.updates() { // then it is quicker to clear all
			b.Fill(winners.Operand, dtype.Scalar{})
		} else {
			b.Run(step(claims, "clear", winners))
		}
		b.Run(step(claims, "claim", winners))
		last.Reads = append(last.Reads, winners)
	}
	last.Reads = append(last.Reads, plan.Buffer{Name: "values", Operand: j.values})
	b.Run(last)
}

// addOnGPU adds atomically. Where many values crowd into a small result, each group first adds in its own memory.
func (j job) addOnGPU(b *plan.Builder) {
	m := j.model(b)
	m.Items, m.Binned, m.Counts, m.Sum = addItems, j.edges != nil, j.mode == count, j.out.Type.Part()
	if m.Counts {
		m.Sum = dtype.Uint32
	}
	groups, copies := routine.CeilDiv(j.updates(), m.Threads*m.Items), 0
	parts := j.size() * (j.out.Type.Size() / j.out.Type.Part().Size())
	if slots := min(32<<10, b.MaxShared*2/3) / m.Sum.Size(); parts <= slots && j.updates() >= crowded*j.size() {
		m.Slots, copies = slots, 1<<(bits.Len(uint(min(slots/parts, maxCopies)))-1)
		// Few enough that clearing and emptying the slots costs little, and enough that no count overflows.
		groups = min(groups, max(b.Units*12, j.updates()>>30+1), routine.CeilDiv(j.updates(), 4*parts))
	}
	s := j.stageOnGPU(b, "add.tmpl", m, groups)
	s.Reads = append(s.Reads, plan.Buffer{Name: "values", Operand: j.values})
	s.Writes = []plan.Buffer{{Name: "out", Operand: j.out}}
	s.Numbers = append(s.Numbers, plan.Number{Name: "parts", Value: parts}, plan.Number{Name: "copies", Value: copies})
	if e := j.edges; e != nil {
		guess := dtype.Float32
		if m.Key == dtype.Float64 {
			guess = m.Key
		}
		s.Reads = append(s.Reads, plan.Buffer{Name: "edges", Operand: send(b, m, e.table)})
		s.Numbers = append(s.Numbers, plan.Number{Name: "bins", Value: e.bins},
			plan.Number{Name: "origin", Value: int(guess.Scalar(e.origin)[0])}, plan.Number{Name: "scale", Value: int(guess.Scalar(e.scale)[0])})
	}
	b.Run(s)
}

// send returns scratch memory that holds a table of keys. A plan owns no memory, so they travel as kernels' arguments.
func send(b *plan.Builder, m model, table []byte) plan.Operand {
	room := min(b.MaxArgumentBytes, 2048)/8 - 4
	words := make([]int64, routine.CeilDiv(len(table), 8*room)*room)
	copy(dtype.Bytes(words), table)
	all := b.Temp(dtype.Int64, len(words))
	text := routine.Text(b, sources, "send.tmpl", struct{ Threads, Words int }{m.Threads, room})
	for part := all; part.Offset < len(words); part.Offset += room {
		s := plan.Stage{Writes: []plan.Buffer{{Name: "table", Operand: part}}, Text: text, Grid: backend.Line(1, m.Threads)}
		for i, word := range words[part.Offset:][:room] {
			s.Numbers = append(s.Numbers, plan.Number{Name: fmt.Sprint("word", i), Value: int(word)})
		}
		b.Run(s)
	}
	all.Type = m.Key
	return all
}
