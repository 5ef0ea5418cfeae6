package plan

import (
	"slices"

	"github.com/gpuarray/gpuarray/internal/dtype"
	"github.com/gpuarray/gpuarray/internal/graph"
	"github.com/gpuarray/gpuarray/internal/layout"
	"github.com/gpuarray/gpuarray/internal/op"
)

// The limits of one kernel, beside the size of its arguments. They keep it in registers and quick to compile.
// They are stretched rather than store what is not storable.
const (
	maxSteps    = 256
	maxOperands = 32
	stretch     = 16
)

// A fuser gathers as much of an expression as fits into one kernel.
//
// Views of expressions cost nothing: they are carried down to the windows at the leaves, and change how
// those are read. What does not fit, and every reduction, is read from a temporary that an earlier kernel fills.
type fuser struct {
	*planner
	kernel *Kernel
	values map[visit]int
	instrs map[Instr]int

	steps    int
	reserved int  // operands that are promised a place: outputs, and arguments not reached yet
	full     bool // something was left out for lack of room
	stale    bool // an entry became a temporary after it was fused, so the kernel must be gathered again
}

// A view is a Select, Reshape or Gather entry, seen through the views around it.
type view struct {
	entry    int
	outer    *view
	position int // the instruction that yields a Gather's
}

// gathersIn counts the gathers among v and the views around it.
func (f *fuser) gathersIn(v *view) (n int) {
	for ; v != nil; v = v.outer {
		if f.entries[v.entry].Kind == graph.Gather {
			n++
		}
	}
	return n
}

type visit struct {
	entry int
	view  *view
}

// fuse returns a kernel over shape, without outputs yet, whose results are the roots. It computes the entry
// self, if that is not -1, although others read that from a temporary.
func (p *planner) fuse(shape []int, roots []int, outputs, self int) (k *Kernel, full bool) {
	for {
		f := &fuser{
			planner: p, kernel: &Kernel{Dims: shape}, values: map[visit]int{}, instrs: map[Instr]int{},
			reserved: outputs + len(roots),
		}
		if !f.fits(0, nil, 1) && len(roots) > 1 {
			return nil, true
		}
		for _, root := range roots {
			f.reserved--
			if root == self {
				f.kernel.Results = append(f.kernel.Results, f.compute(root, nil))
			} else {
				f.kernel.Results = append(f.kernel.Results, f.value(root, nil))
			}
		}
		if !f.stale {
			return f.kernel, f.full
		}
	}
}

// fits reports whether the kernel has room for that many more operands, seen through v, with its limits multiplied
// by a factor.
func (f *fuser) fits(more int, v *view, factor int) bool {
	const geometry = 10 // words for a target's own use
	rank := 0
	for _, n := range f.kernel.Dims {
		if n > 1 {
			rank++
		}
	}
	rank = min(rank+1, layout.MaxRank) // a fold over nothing adds an axis
	operands := len(f.kernel.Inputs) + f.reserved + more
	words := geometry + rank + operands*(2+rank)
	if f.gathers {
		// A table and its offsets take no more than an operand, but for a stride for each gather, of which one may be next.
		words += max(f.gathersIn(v)+1, 2) * (f.reserved + more)
	}
	for _, s := range f.kernel.Scalars {
		words += s.Type.Words()
	}
	return f.steps < factor*maxSteps && operands <= factor*maxOperands && words <= f.target.ArgumentWords()
}

// value returns the instruction that yields an entry seen through v.
func (f *fuser) value(i int, v *view) int {
	if at, ok := f.values[visit{i, v}]; ok {
		return at
	}
	e := f.entries[i]
	var at int
	switch {
	case e.Kind == graph.Reduce && e.Folded() == 0:
		at = f.scalar(Scalar{Type: e.Type, Index: -1, Value: e.Reduction.Empty})
	case f.stored[i]:
		at = f.load(f.temp(i), v)
	case len(e.args) > 0 && !f.fits(len(e.args), v, 1) && (f.storable(i) || !f.fits(len(e.args), v, stretch)):
		f.full = true
		at = f.load(f.temp(i), v)
	default:
		at = f.compute(i, v)
	}
	f.values[visit{i, v}] = at
	return at
}

func (f *fuser) compute(i int, v *view) int {
	e := f.entries[i]
	switch e.Kind {
	case graph.Window:
		return f.load(f.window(e.slot), v)
	case graph.Const:
		return f.scalar(Scalar{Type: e.Type, Index: e.slot})
	case graph.Counter:
		return f.load(Operand{Place: Counted, Type: dtype.Int64, Layout: layout.Packed(e.Shape)}, v)
	case graph.Select, graph.Reshape:
		f.steps++
		return f.value(e.args[0], &view{entry: i, outer: v})
	case graph.Gather:
		f.steps++
		f.reserved++
		position := f.value(e.args[1], v)
		f.reserved--
		return f.value(e.args[0], &view{i, v, position})
	case graph.Guard:
		return f.value(e.args[0], v)
	}

	// Shallow arguments go first, so that room runs out along the spine of a long chain, where one
	// temporary stands for all that is left.
	f.steps++
	order := make([]int, len(e.args))
	for arg := range order {
		order[arg] = arg
	}
	slices.SortStableFunc(order, func(a, b int) int { return f.depth[e.args[a]] - f.depth[e.args[b]] })
	instr := Instr{Type: e.Type, Func: e.Func}
	for n, arg := range order {
		waiting := 0
		for _, later := range order[n+1:] {
			if e.args[later] != e.args[arg] {
				waiting++
			}
		}
		f.reserved += waiting
		instr.Args[arg] = f.value(e.args[arg], v)
		f.reserved -= waiting
	}
	return f.emit(instr)
}

func (f *fuser) load(o Operand, v *view) int {
	var moves []int // instructions that yield what gathers add to the offset
	for ; v != nil; v = v.outer {
		e := f.entries[v.entry]
		o.Layout = o.Stretch(e.Args[0].Shape)
		if e.Kind == graph.Gather && o.Strides[e.Index] != 0 {
			moves = append(moves, f.times(v.position, o.Strides[e.Index]))
		}
		if e.Kind != graph.Reshape {
			o.Layout = e.Selection.Apply(o.Layout)
			continue
		}
		var ok bool
		if o.Layout, ok = o.Reshape(e.Shape); !ok { // a packed temporary takes any shape
			f.stored[e.args[0]], f.stale = true, true
			return 0
		}
	}
	if o.Layout = o.Stretch(f.kernel.Dims); moves == nil {
		return f.emit(Instr{Type: o.Type, Index: f.input(o)})
	}

	offset := f.emit(Instr{Type: dtype.Int64, Index: f.input(Operand{Place: Counted, Type: dtype.Int64, Layout: o.Layout})})
	for _, move := range moves {
		offset = f.onIndices("Add", offset, move)
	}
	if o.Place == Counted {
		return offset
	}
	o.Table, o.Layout = true, layout.Layout{}.Stretch(f.kernel.Dims)
	return f.emit(Instr{Type: o.Type, Index: f.input(o), Args: [op.MaxArity]int{offset}})
}

func (f *fuser) times(position, stride int) int {
	if stride == 1 {
		return position
	}
	return f.onIndices("Mul", position, f.scalar(Scalar{dtype.Int64, -1, dtype.ScalarOf(int64(stride))}))
}

func (f *fuser) onIndices(operation string, a, b int) int {
	return f.emit(Instr{Type: dtype.Int64, Func: op.Lookup(operation, dtype.Int64), Args: [op.MaxArity]int{a, b}})
}

// input returns the index of an operand, which it adds if it is new.
func (f *fuser) input(o Operand) int {
	index := slices.IndexFunc(f.kernel.Inputs, func(in Operand) bool {
		return in.Place == o.Place && in.Index == o.Index && in.Table == o.Table && in.Equal(o.Layout)
	})
	if index < 0 {
		index = len(f.kernel.Inputs)
		f.kernel.Inputs = append(f.kernel.Inputs, o)
	}
	return index
}

func (f *fuser) scalar(s Scalar) int {
	index := slices.Index(f.kernel.Scalars, s)
	if index < 0 {
		index = len(f.kernel.Scalars)
		f.kernel.Scalars = append(f.kernel.Scalars, s)
	}
	return f.emit(Instr{Type: s.Type, IsScalar: true, Index: index})
}

// emit appends an instruction, unless an equal one is there already.
func (f *fuser) emit(instr Instr) int {
	at, ok := f.instrs[instr]
	if !ok {
		at = len(f.kernel.Code)
		f.kernel.Code = append(f.kernel.Code, instr)
		f.instrs[instr] = at
	}
	return at
}
