package softmax

import (
	"math"
	"sync"

	"github.com/gpuarray/gpuarray/backend"
	"github.com/gpuarray/gpuarray/internal/dtype"
	"github.com/gpuarray/gpuarray/internal/op"
	"github.com/gpuarray/gpuarray/internal/routine"
	"github.com/gpuarray/gpuarray/internal/simd"
)

const (
	// block is the most elements that a loop is run on at once, and groupPoints about how many make a group.
	block       = 1024
	groupPoints = 1 << 16
)

func onCPU(t dtype.Type, out, count, length int) (backend.Func, backend.Grid) {
	run := newLoops[float32](t, length).run
	if t == dtype.Float64 {
		run = newLoops[float64](t, length).run
	}
	each, rowBytes := routine.CeilDiv(groupPoints, length), length*t.Size()
	return func(group int, args [][]byte) {
		share := func(buffer int) []byte {
			all, first := routine.Memory[byte](args, buffer)
			return all[first*t.Size():][group*each*rowBytes : min((group+1)*each, count)*rowBytes]
		}
		run(share(out), share(0))
	}, backend.Line(routine.CeilDiv(count, each), 1)
}

// loops computes in T. It takes as many rows at a time as fit a block, or else one, a block at a time.
type loops[T float32 | float64] struct {
	length, rows  int
	size          int     // of a stored element
	widen, narrow op.Loop // nil unless that is a half
	sub, exp, div op.Loop
	greatest, sum op.Fold
	spread        func(dst, values []T)
	least         [1]T
	scratch       sync.Pool // of *scratch[T]
}

type scratch[T float32 | float64] struct {
	perRow, perElement [block + simd.Slack]T
	widened            []T
}

func newLoops[T float32 | float64](stored dtype.Type, length int) *loops[T] {
	t := dtype.Of[T]()
	l := &loops[T]{
		length: length, rows: max(block/length, 1), size: stored.Size(),
		sub: op.Lookup("Sub", t).Loop, exp: op.Lookup("Exp", t).Loop, div: op.Lookup("Div", t).Loop,
		greatest: op.LookupReduction("Max", t).Along, sum: op.LookupReduction("Sum", t).Along,
		spread: simd.Spread(spread[T]), least: [1]T{T(math.Inf(-1))},
	}
	l.scratch.New = func() any { return new(scratch[T]) }
	if stored.IsHalf() {
		l.widen, l.narrow = op.Cast(t, stored).Loop, op.Cast(stored, t).Loop
		l.scratch.New = func() any { return &scratch[T]{widened: make([]T, l.rows*length)} }
	}
	return l
}

func (l *loops[T]) run(dst, src []byte) {
	s := l.scratch.Get().(*scratch[T])
	defer l.scratch.Put(s)
	for len(src) > 0 {
		n := min(l.rows*l.length*l.size, len(src))
		if l.widen == nil {
			l.normalise(s, dtype.Slice[T](dst[:n]), dtype.Slice[T](src[:n]))
		} else {
			wide := s.widened[:n/l.size]
			l.widen(dtype.Bytes(wide), src[:n], nil, nil)
			l.normalise(s, wide, wide)
			l.narrow(dst[:n], dtype.Bytes(wide), nil, nil)
		}
		dst, src = dst[n:], src[n:]
	}
}

func (l *loops[T]) normalise(s *scratch[T], dst, src []T) {
	perRow, perElement := s.perRow[:len(src)/l.length], s.perElement[:min(len(src), block)]
	eachBlock := func(step func(d, a []byte)) {
		for at := 0; at < len(src); at += block {
			end := min(at+block, len(src))
			step(dtype.Bytes(dst[at:end]), dtype.Bytes(src[at:end]))
		}
	}
	acc, spreadOut := dtype.Bytes(perRow), dtype.Bytes(perElement)

	l.spread(perRow, l.least[:])
	l.greatest(acc, nil, dtype.Bytes(src), nil)
	l.spread(perElement, perRow)
	clear(perRow)
	eachBlock(func(d, a []byte) {
		l.sub(d, a, spreadOut, nil)
		l.exp(d, d, nil, nil)
		l.sum(acc, nil, d, nil)
	})
	l.spread(perElement, perRow)
	eachBlock(func(d, _ []byte) { l.div(d, d, spreadOut, nil) })
}

// spread fills an equal share of dst with each value.
func spread[T float32 | float64](dst, values []T) {
	run := len(dst) / len(values)
	for i, v := range values {
		for j := range run {
			dst[i*run+j] = v
		}
	}
}
