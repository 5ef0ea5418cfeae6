package cpuloop

import (
	"github.com/gpuarray/gpuarray/internal/dtype"
	"github.com/gpuarray/gpuarray/internal/layout"
	"github.com/gpuarray/gpuarray/internal/plan"
)

// An operand moves elements between a strided layout and packed blocks.
type operand struct {
	layout.Layout     // merged, and counted from the offset in the argument's word
	arg           int // or -1 if it is Counted
	size          int // of an element
	row, stride   int // of the last axis
}

func newOperand(o plan.Operand, l layout.Layout, arg int) operand {
	l = l.Merged()
	if o.Place == plan.Counted {
		arg = -1
	} else {
		l.Offset = 0
	}
	last := len(l.Shape) - 1
	return operand{l, arg, o.Type.Size(), l.Shape[last], l.Strides[last]}
}

// direct returns the memory of n points, if they lie side by side.
func (o *operand) direct(m *machine, at, n int) []byte {
	if o.arg < 0 || o.stride != 1 || len(o.Shape) > 1 && at%o.row+n > o.row {
		return nil
	}
	return m.args[o.arg][(int(m.words[o.arg])+o.Place(at))*o.size:][:n*o.size]
}

func (o *operand) gather(m *machine, at int, packed []byte) {
	if o.arg >= 0 {
		o.move(m, at, packed, false)
		return
	}
	dst := dtype.Slice[int64](packed)
	o.runs(at, len(dst), func(done, place, n int) {
		for i := range dst[done:][:n] {
			dst[done+i] = int64(place + i*o.stride)
		}
	})
}

func (o *operand) scatter(m *machine, at int, packed []byte) { o.move(m, at, packed, true) }

func (o *operand) move(m *machine, at int, packed []byte, out bool) {
	switch o.size {
	case 1:
		move[uint8](o, m, at, packed, out)
	case 2:
		move[uint16](o, m, at, packed, out)
	case 4:
		move[uint32](o, m, at, packed, out)
	case 8:
		move[uint64](o, m, at, packed, out)
	default:
		move[complex128](o, m, at, packed, out)
	}
}

// lookUp reads a table.
func (o *operand) lookUp(m *machine, offsets []int64, packed []byte) {
	switch o.size {
	case 1:
		lookUp[uint8](o, m, offsets, packed)
	case 2:
		lookUp[uint16](o, m, offsets, packed)
	case 4:
		lookUp[uint32](o, m, offsets, packed)
	case 8:
		lookUp[uint64](o, m, offsets, packed)
	default:
		lookUp[complex128](o, m, offsets, packed)
	}
}

func lookUp[T dtype.Element](o *operand, m *machine, offsets []int64, packed []byte) {
	table, first, dst := dtype.Slice[T](m.args[o.arg]), int64(m.words[o.arg]), dtype.Slice[T](packed)
	for i, offset := range offsets[:len(dst)] {
		dst[i] = table[first+offset]
	}
}

func move[T dtype.Element](o *operand, m *machine, at int, packedBytes []byte, out bool) {
	memory, packed := dtype.Slice[T](m.args[o.arg]), dtype.Slice[T](packedBytes)
	offset, stride := int(m.words[o.arg]), o.stride
	o.runs(at, len(packed), func(done, place, n int) {
		run, place := packed[done:][:n], place+offset
		switch {
		case stride == 1 && out:
			copy(memory[place:], run)
		case stride == 1:
			copy(run, memory[place:])
		case out:
			for i, v := range run {
				memory[place+i*stride] = v
			}
		case stride == 0 && n > 32:
			run[0] = memory[place]
			for filled := 1; filled < n; filled *= 2 {
				copy(run[filled:], run[:filled])
			}
		default:
			for i := range run {
				run[i] = memory[place+i*stride]
			}
		}
	})
}

// runs cuts n points, from a row-major position on, into runs along the last axis. visit is told how many
// points came before each, where it starts and how long it is.
func (o *operand) runs(at, n int, visit func(done, place, n int)) {
	rows, rowStride := 1, 0
	if axis := len(o.Shape) - 2; axis >= 0 {
		rows, rowStride = o.Shape[axis], o.Strides[axis]
	}
	for done := 0; done < n; {
		// Within one plane the next row is a stride away, which saves dividing.
		column := (at + done) % o.row
		start := o.Place(at+done) - column*o.stride
		for row := (at + done) / o.row % rows; row < rows && done < n; row++ {
			length := min(o.row-column, n-done)
			visit(done, start+column*o.stride, length)
			done, start, column = done+length, start+rowStride, 0
		}
	}
}
