package gpucode

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/gpuarray/gpuarray/internal/dtype"
	"github.com/gpuarray/gpuarray/internal/op"
	"github.com/gpuarray/gpuarray/internal/plan"
)

// A model is what the templates know about a kernel.
type model struct {
	Threads, Lanes, Width int
	Last                  int  // the axis along which the lanes lie
	Wide                  bool // indices have 64 bits
	Long                  bool // arithmetic weighs as much as memory
	Custom                bool // it calls a user's function
	Ragged                bool // some lanes lie past the end

	Inputs, Outputs, Buffers []operand
	KeptAxes, FoldedAxes     []coordinate
	Values                   []value
	Geometry                 []number
	WordCount                int

	Statements []string
	Results    []string

	Fold   *plan.Fold
	Along  bool // the last axis is folded
	Unroll int

	funcs  []*op.Func
	groups int
	words  []uint64
}

type operand struct {
	Name             string
	Type             dtype.Type
	Index, LaneIndex string // of the first lane, and of lane l from there
	Vector           string // the C type that moves a run at once, if one does
	Uniform          bool   // all lanes are the same element
	Counted, Written bool
	Blocked          bool // it is counted, and each run starts at a multiple of the width
}

type coordinate struct {
	Axis          int
	Slowest, Runs bool
}

// A value is a scalar argument of an element type.
type value struct {
	Name string
	Type dtype.Type
	Word int
}

// A number is an argument that is a length, a stride or a count.
type number struct {
	Name, Type string
	Word       int
}

func (t *Target) describe(k *plan.Kernel) *model {
	m := &model{
		Threads: t.threads, Lanes: lanes(k), Last: len(k.Dims) - 1, Wide: needsWideIndex(k),
		Fold: k.Fold, Custom: k.IsCustom(), WordCount: len(k.Buffers()),
	}
	m.Ragged = k.Dims[m.Last]%m.Lanes != 0
	m.Width, m.Long = vectorLanes(k), len(k.Code) > longCode
	if k.Fold == nil && vectorType(k, k.Outputs[0], m.Width) == "" {
		m.Width = 1 // or else each store would touch only part of every cache line
	}
	for i, s := range k.Scalars {
		m.Values = append(m.Values, value{fmt.Sprint("s", i), s.Type, m.WordCount})
		m.WordCount += s.Type.Words()
	}

	kept, span := countSlots(k)
	m.addNumber("kept", "uidx", kept)
	m.addNumber("length", "idx", k.Dims[m.Last])
	m.groups = ceilDiv(kept, t.threads)
	if k.Fold != nil {
		m.addFold(k, t.teams(k), span)
	}
	m.addAxes(k)
	for i, in := range k.Inputs {
		if name := fmt.Sprint("in", i); in.Table {
			m.Buffers = append(m.Buffers, operand{Name: name, Type: in.Type})
		} else {
			m.Inputs = append(m.Inputs, m.addOperand(k, in, name, false))
		}
	}
	for i, out := range k.Outputs {
		m.Outputs = append(m.Outputs, m.addOperand(k, out, fmt.Sprint("out", i), true))
	}
	m.addCode(k)
	return m
}

func (m *model) addWord(word uint64) int {
	m.words = append(m.words, word)
	m.WordCount++
	return m.WordCount - 1
}

func (m *model) addValue(name string, t dtype.Type, v dtype.Scalar) {
	m.Values = append(m.Values, value{name, t, m.WordCount})
	for _, word := range v[:t.Words()] {
		m.addWord(word)
	}
}

func (m *model) addNumber(name, cType string, n int) string {
	m.Geometry = append(m.Geometry, number{name, cType, m.addWord(uint64(n))})
	return name
}

func (m *model) addFold(k *plan.Kernel, t teams, span int) {
	f := k.Fold
	m.Along, m.groups, m.Unroll = isFolded(k, m.Last), t.benches*t.parts, minTurns
	if m.Long {
		m.Unroll = 1
	}
	m.addNumber("span", "uidx", span)
	m.addNumber("share", "uidx", t.share)
	m.addNumber("team_bits", "int", bits.TrailingZeros(uint(t.size)))
	if m.Along {
		m.addNumber("parts", "uidx", t.parts)
	} else {
		m.addNumber("benches", "uidx", t.benches)
	}
	m.addValue("identity", f.Type, f.Identity)
	if f.Parts > 1 {
		m.addNumber("part_stride", "idx", f.PartStride)
	} else if f.Divide != nil {
		m.addValue("divisor", f.Type, f.Divisor())
	}
	if !f.Picks() {
		m.funcs = append(m.funcs, f.Combine)
	}
}

func (m *model) addAxes(k *plan.Kernel) {
	for axis := m.Last; axis >= 0; axis-- {
		m.addNumber(fmt.Sprint("slots", axis), "uidx", slots(k, axis))
		c := coordinate{Axis: axis, Runs: axis == m.Last}
		if isFolded(k, axis) {
			m.FoldedAxes = append(m.FoldedAxes, c)
		} else {
			m.KeptAxes = append(m.KeptAxes, c)
		}
	}
	for _, axes := range [][]coordinate{m.KeptAxes, m.FoldedAxes} {
		if len(axes) > 0 {
			axes[len(axes)-1].Slowest = true
		}
	}
}

func (m *model) addOperand(k *plan.Kernel, o plan.Operand, name string, written bool) operand {
	out := operand{Name: name, Type: o.Type, Written: written, Counted: o.Place == plan.Counted, LaneIndex: "0"}
	parted := written && k.Fold != nil && k.Fold.Parts > 1
	if m.Width > 1 && (!parted || k.Fold.PartStride%m.Width == 0) {
		out.Vector = vectorType(k, o, m.Width)
	}

	terms := []string{"0"}
	for axis, stride := range o.Strides {
		switch {
		case written && isFolded(k, axis):
		case axis == m.Last && stride == 0 && !written:
			out.Uniform = true
		case axis == m.Last && stride == 1:
			terms, out.LaneIndex = append(terms, fmt.Sprint("i", axis)), "AT(l)"
		default:
			strideName := m.addNumber(fmt.Sprint(name, "_stride", axis), "idx", stride)
			terms = append(terms, fmt.Sprintf("i%d * %s", axis, strideName))
			if axis == m.Last {
				out.LaneIndex = "AT(l) * " + strideName
			}
		}
	}
	if parted {
		terms = append(terms, "(idx)part * part_stride")
	}
	out.Index = strings.Join(terms[min(1, len(terms)-1):], " + ")

	if out.Counted {
		m.addNumber(name+"_first", "i64", o.Offset)
		out.Blocked = draws(k) && runsAlign(k, o, o.Offset, m.Width)
	} else {
		m.Buffers = append(m.Buffers, out)
	}
	return out
}

// addCode finishes each instruction for all lanes before it starts the next. Division and the like branch, and
// the compiler moves nothing across a branch, so only in this order do the lanes share their constants.
func (m *model) addCode(k *plan.Kernel) {
	values := make([]string, len(k.Code)) // of lane l
	for i, instr := range k.Code {
		switch {
		case instr.IsScalar:
			values[i] = fmt.Sprintf("s%d.value", instr.Index)
		case k.LooksUp(&instr):
			values[i] = m.addStatement(i, instr.Type, true, fmt.Sprintf("in%d[%s]", instr.Index, values[instr.Args[0]]))
		case instr.Func == nil:
			values[i] = fmt.Sprintf("in%d_.lane[l]", instr.Index)
		default:
			args := make([]string, len(instr.Func.In))
			for j := range args {
				args[j] = values[instr.Args[j]]
			}
			call, custom := funcName(instr.Func)+"("+strings.Join(args, ", "), instr.Func.Custom != nil
			if custom {
				call += " AND_REPORT"
			}
			values[i] = m.addStatement(i, instr.Type, custom, call+")")
			if !slices.Contains(m.funcs, instr.Func) {
				m.funcs = append(m.funcs, instr.Func)
			}
		}
	}
	for _, result := range k.Results {
		m.Results = append(m.Results, values[result])
	}
}

// addStatement returns the value that it computes. A lane past the end holds nonsense, on which a lookup might
// fault, and a user's function never end; so those are guarded.
func (m *model) addStatement(i int, t dtype.Type, guarded bool, expression string) string {
	format := "%s v%d[LANES]; EACH_LANE v%[2]d[l] = %s;"
	if guarded {
		format = "%s v%d[LANES] = {0}; EACH_LANE if (LIVE(l)) v%[2]d[l] = %s;"
	}
	m.Statements = append(m.Statements, fmt.Sprintf(format, t.C(), i, expression))
	return fmt.Sprintf("v%d[l]", i)
}
