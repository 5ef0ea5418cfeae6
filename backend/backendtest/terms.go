package backendtest

import (
	"slices"

	ga "github.com/gpuarray/gpuarray"
	"github.com/gpuarray/gpuarray/internal/layout"
	"github.com/gpuarray/gpuarray/internal/reference"
)

// grow returns a random term that is made from t.
func (p *program[T]) grow(t term[T]) term[T] {
	if len(t.want.Shape) == 0 || len(t.want.Data) == 0 {
		return oneOf(p.check, p.mixed, p.broadcast, p.reduced)(t)
	}
	return oneOf(p.check,
		p.mixed, p.mixed, p.mixed, p.viewed, p.reshaped, p.broadcast, p.shifted, p.shifted, p.stencil, p.padded, p.taken,
		p.reduced, p.normalized, p.normalized, p.normalized, p.picked, p.joined,
	)(t)
}

// combine applies an elementwise operation to terms that broadcast together.
func (p *program[T]) combine(a, b term[T]) term[T] {
	shape, err := layout.Common(a.want.Shape, b.want.Shape)
	p.ok(err)
	of := func(e ga.Expr[T], f func(x, y T) T) term[T] {
		return term[T]{e, reference.Make(shape, func(i []int) T { return f(a.want.At(i), b.want.At(i)) })}
	}
	switch p.rng.IntN(6) {
	case 0:
		return of(ga.Mul(a.e, b.e), func(x, y T) T { return x * y })
	case 1:
		return of(ga.Where(ga.Less(a.e, b.e), b.e, a.e), func(x, y T) T { return max(x, y) })
	case 2, 3:
		return of(ga.Sub(b.e, a.e), func(x, y T) T { return y - x })
	}
	return of(ga.Add(a.e, b.e), func(x, y T) T { return x + y })
}

// mixed combines t with an earlier term, a window, a count or a constant.
func (p *program[T]) mixed(t term[T]) term[T] {
	if other := oneOf(p.check, p.terms...); layout.Stretches(other.want.Shape, t.want.Shape) && p.oneIn(2) {
		return p.combine(t, other)
	}
	shape := slices.Clone(t.want.Shape)
	if len(shape) > 0 && p.oneIn(3) {
		shape[p.rng.IntN(len(shape))] = 1
		shape = shape[p.rng.IntN(2):]
	}
	switch v := T(p.rng.IntN(9)); p.rng.IntN(6) {
	case 0:
		return p.combine(t, term[T]{ga.Const(v), reference.Tensor[T]{Data: []T{v}}})
	case 1:
		return p.combine(t, term[T]{ga.Iota[T](layout.Size(shape)).Reshape(shape...), counting[T](shape...)})
	}
	return p.combine(t, p.read(p.window(shape)))
}

func (p *program[T]) viewed(t term[T]) term[T] {
	t.e, t.want = view(p.check, t.e, t.want)
	return t
}

func (p *program[T]) reshaped(t term[T]) term[T] {
	size, rows := len(t.want.Data), 1+p.rng.IntN(40)
	for size%rows != 0 {
		rows--
	}
	shape := oneOf(p.check, []int{rows, size / rows}, []int{size / rows, rows}, []int{rows, 1, size / rows})
	return term[T]{t.e.Reshape(shape...), t.want.Reshape(shape...)}
}

func (p *program[T]) broadcast(t term[T]) term[T] {
	shape := append([]int{1}, t.want.Shape...)
	for axis, n := range shape {
		if n == 1 && p.oneIn(2) {
			shape[axis] = 2
		}
	}
	return term[T]{t.e.Broadcast(shape...), t.want.Broadcast(shape...)}
}

// beyond returns the elements at any positions along an axis, with what the border says past its ends.
func beyond[T integer](t reference.Tensor[T], axis int, positions []int, border ga.Border) reference.Tensor[T] {
	n, inside := t.Shape[axis], slices.Clone(positions)
	for i, at := range inside {
		for at < 0 || at >= n {
			switch {
			case n == 1 || border == ga.BorderZero || border == ga.BorderEdge:
				at = min(max(at, 0), n-1)
			case border == ga.BorderWrap:
				at = (at + n) % n
			case border == ga.BorderReflect:
				at = min(max(at, -at), 2*n-2-at)
			default:
				at = min(max(at, -1-at), 2*n-1-at)
			}
		}
		inside[i] = at
	}
	taken := t.Take(axis, inside)
	return reference.Make(taken.Shape, func(i []int) T {
		if border == ga.BorderZero && inside[i[axis]] != positions[i[axis]] {
			return 0
		}
		return taken.At(i)
	})
}

// edge returns an axis of t, its length, and a border.
func (p *program[T]) edge(t term[T]) (axis, n int, border ga.Border) {
	axis = p.rng.IntN(len(t.want.Shape))
	return axis, t.want.Shape[axis], oneOf(p.check, ga.BorderZero, ga.BorderEdge, ga.BorderWrap, ga.BorderReflect, ga.BorderSymmetric)
}

func (p *program[T]) distance() int { return oneOf(p.check, 0, 1, 1, 1, 1, 2, 2, 3, 7, 64, 65) }

func (p *program[T]) shifted(t term[T]) term[T] {
	axis, n, border := p.edge(t)
	by := p.distance() * oneOf(p.check, -1, 1)
	want := beyond(t.want, axis, reference.Steps(-by, n-by, 1), border)
	if border == ga.BorderWrap {
		return term[T]{ga.Roll(t.e, by, axis), want}
	}
	return term[T]{ga.Shift(t.e, by, axis, border), want}
}

func (p *program[T]) stencil(t term[T]) term[T] {
	return p.combine(p.combine(t, p.shifted(t)), p.shifted(t))
}

func (p *program[T]) padded(t term[T]) term[T] {
	axis, n, border := p.edge(t)
	before, after := p.distance(), p.rng.IntN(3)
	return term[T]{ga.Pad(t.e, before, after, axis, border), beyond(t.want, axis, reference.Steps(-before, n+after, 1), border)}
}

// taken takes evenly spaced positions, which the planner can see through.
func (p *program[T]) taken(t term[T]) term[T] {
	axis, n, border := p.edge(t)
	count := ga.Iota[int64](n)
	switch p.rng.IntN(4) {
	case 0:
		return term[T]{ga.Take(t.e, ga.Flip(count), axis), t.want.Take(axis, reference.Steps(n-1, -1, -1))}
	case 1:
		return term[T]{ga.TakeBorder(t.e, ga.Add(count, count), axis, border), beyond(t.want, axis, reference.Steps(0, 2*n, 2), border)}
	case 2:
		backwards := ga.Iota[int64](n + 2).Slice(ga.Whole().Step(-2))
		return term[T]{ga.TakeBorder(t.e, backwards, axis, border), beyond(t.want, axis, reference.Steps(n+1, -1, -2), border)}
	}
	return term[T]{ga.Take(t.e, count.Slice(ga.From(n/3)), axis), t.want.Take(axis, reference.Steps(n/3, n, 1))}
}

// joined has a routine evaluate terms into parts of its result.
func (p *program[T]) joined(t term[T]) term[T] {
	other, axis := p.normalized(t), p.rng.IntN(len(t.want.Shape))
	shape, n := slices.Clone(t.want.Shape), t.want.Shape[axis]
	shape[axis] *= 2
	return term[T]{ga.Concatenate(axis, t.e, other.e), reference.Make(shape, func(i []int) T {
		if i[axis] < n {
			return t.want.At(i)
		}
		i = slices.Clone(i)
		i[axis] -= n
		return other.want.At(i)
	})}
}

// fold reduces t, mostly along its last axis, and also returns the shape that KeepDims gives.
func (p *program[T]) fold(t term[T]) (_ term[T], kept []int) {
	kept = slices.Clone(t.want.Shape)
	var axes []int
	if rank := len(kept); rank > 0 {
		axes = oneOf(p.check, []int{rank - 1}, []int{rank - 1}, p.rng.Perm(rank)[:1+p.rng.IntN(rank)])
	}
	for _, axis := range axes {
		kept[axis] = 1
	}
	switch {
	case len(t.want.Data) == 0 || p.oneIn(2):
		return term[T]{ga.Sum(t.e, axes...), reference.Reduce(t.want, axes, sum)}, kept
	case p.oneIn(2):
		return term[T]{ga.Max(t.e, axes...), reference.Reduce(t.want, axes, slices.Max)}, kept
	}
	return term[T]{ga.Min(t.e, axes...), reference.Reduce(t.want, axes, slices.Min)}, kept
}

func (p *program[T]) reduced(t term[T]) term[T] {
	folded, _ := p.fold(t)
	return folded
}

// normalized combines t with one of its reductions, which mostly meets the rows that it came from.
func (p *program[T]) normalized(t term[T]) term[T] {
	r, kept := p.fold(t)
	if !layout.Stretches(r.want.Shape, t.want.Shape) || !p.oneIn(3) {
		r = term[T]{r.e.KeepDims(), r.want.Reshape(kept...)}
		if p.oneIn(3) {
			r = oneOf(p.check, p.mixed, p.mixed, p.shifted)(r)
		}
	}
	return p.combine(t, r)
}

// picked combines t with the positions of its greatest elements, or with what lies there.
func (p *program[T]) picked(t term[T]) term[T] {
	axis, kept := p.rng.IntN(len(t.want.Shape)), slices.Clone(t.want.Shape)
	kept[axis] = 1
	at := ga.ArgMax(t.e, axis).KeepDims()
	if p.oneIn(3) {
		return p.combine(t, term[T]{ga.TakeAlongAxis(t.e, at, axis), reference.Reduce(t.want, []int{axis}, slices.Max).Reshape(kept...)})
	}
	positions := reference.Reduce(t.want, []int{axis}, first[T](slices.Max)).Reshape(kept...)
	return p.combine(t, term[T]{ga.Cast[T](at), reference.Map(positions, func(i int64) T { return T(i) })})
}
