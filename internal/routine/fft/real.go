package fft

import (
	"github.com/gpuarray/gpuarray/backend"
	"github.com/gpuarray/gpuarray/internal/dtype"
	"github.com/gpuarray/gpuarray/internal/layout"
	"github.com/gpuarray/gpuarray/internal/plan"
	"github.com/gpuarray/gpuarray/internal/routine"
)

func (p *planner) realForward(dst, src plan.Operand) {
	last := len(src.Shape) - 1
	first, taken := p.library(backend.RealForward, src.Shape, p.axes, last)
	if first == nil {
		rows, n, _ := routine.Around(src.Shape, last)
		first, taken = p.rowsForward(rows, n), 1<<last
	}
	p.chain(dst, src, append([]move{first}, p.over(dst.Shape, p.axes&^taken, false)...)...)
}

// rowsForward transforms an even number of reals as half as many pairs, and an odd number as complex numbers.
func (p *planner) rowsForward(rows, n int) move {
	return func(dst, src plan.Operand) {
		if n%2 == 0 {
			pairs := p.through(rows*n/2, src, p.along(lines{rows, n / 2, 1}, false)...)
			p.stepping(step{kind: untangling, to: lines{rows, halved(n), 1}, from: n / 2, n: n, divisor: 2})(dst, pairs)
			return
		}
		wide := p.temp(rows * n)
		p.Copy(part(wide, 0), asRows(src, 1, rows*n, 0))
		p.Fill(part(wide, 1), dtype.Scalar{})
		whole := p.through(rows*n, wide, p.along(lines{rows, n, 1}, false)...)
		p.Copy(asRows(dst, rows, halved(n), halved(n)), asRows(whole, rows, halved(n), n))
	}
}

// realInverse gives the library the last axis by itself. Only once the others are done can the imaginary parts
// that NumPy ignores be cleared, and a library may do anything with them.
func (p *planner) realInverse(dst, src plan.Operand) {
	last := len(dst.Shape) - 1
	rows, n, _ := routine.Around(dst.Shape, last)
	moves := p.over(src.Shape, p.axes&^(1<<last), true)
	finish, _ := p.library(backend.RealBackward, dst.Shape, p.axes&(1<<last), last)
	prepare := func(kind stepKind, length, divisor int) move {
		return p.stepping(step{kind: kind, to: lines{rows, length, 1}, from: halved(n), n: n, divisor: divisor})
	}
	switch {
	case finish != nil: // which gets a copy, to overwrite
		finish(dst, p.through(src.Size(), src, append(moves, prepare(mirroring, halved(n), p.owed))...))
	case n%2 == 0:
		p.chain(dst, p.through(src.Size(), src, moves...),
			append([]move{prepare(tangling, n/2, 2*p.owed)}, p.along(lines{rows, n / 2, 1}, true)...)...)
	default:
		whole := p.through(rows*n, p.through(src.Size(), src, moves...),
			append([]move{prepare(mirroring, n, p.owed)}, p.along(lines{rows, n, 1}, true)...)...)
		p.Copy(asRows(dst, 1, rows*n, 0), part(whole, 0))
	}
}

// asRows lays a matrix over packed memory.
func asRows(o plan.Operand, rows, columns, pitch int) plan.Operand {
	o.Shape, o.Strides = []int{rows, columns}, []int{pitch, 1}
	return o
}

// part returns the real (0) or the imaginary (1) parts of a whole temporary, as one row.
func part(temp plan.Operand, which int) plan.Operand {
	temp.Type, temp.Layout = temp.Type.Part(), layout.Layout{Shape: []int{1, temp.Size()}, Strides: []int{0, 2}, Offset: which}
	return temp
}
