package fft

import "github.com/gpuarray/gpuarray/internal/plan"

// A step computes each element of its result from at most two of its source, and divides it by the divisor.
type step struct {
	kind      stepKind
	to        lines // the result
	from      int   // the length of the source's lines
	n         int   // of the transform that it serves
	conjugate bool
	divisor   int // 0 stands for 1
}

// A stepKind is the name of a template too.
type stepKind string

const (
	// scaling only divides.
	scaling stepKind = "scale"
	// chirping has no source. It writes root(j², 2n), or its conjugate, at j and -j for each j below n, amid zeros.
	chirping stepKind = "chirp"
	// weighting multiplies each line by a table, or by its conjugate, and cuts it or pads it with zeros.
	weighting stepKind = "weight"
	// untangling makes half the spectrum of n real numbers from the transform of their n/2 pairs.
	untangling stepKind = "untangle"
	// tangling is the way back.
	tangling stepKind = "tangle"
	// mirroring makes any first part of the spectrum of n real numbers from its half.
	mirroring stepKind = "mirror"
)

func (s step) scale() float64 { return 1 / float64(max(s.divisor, 1)) }

func (p *planner) stepping(s step, table ...plan.Operand) move {
	return func(dst, src plan.Operand) {
		p.Run(p.kernels.step(using(dst, append([]plan.Operand{src}, table...)...), s))
	}
}
