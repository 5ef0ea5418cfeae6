package fft

import (
	"math/bits"
	"slices"

	"github.com/gpuarray/gpuarray/internal/errs"
	"github.com/gpuarray/gpuarray/internal/plan"
)

// longestChirp keeps the square of an index within 64 bits.
const longestChirp = 1 << 32

// bluestein returns a transform of any length. Since 2jk = j² + k² - (k-j)², it is a convolution with a chirp,
// which transforms of a longer power of two compute. The chirp's phase is reduced in integers, and so loses nothing.
func (p *planner) bluestein(l lines, inverse bool) move {
	return func(dst, src plan.Operand) {
		if int64(l.n) > longestChirp {
			p.Fail(errs.New(errs.ErrUnsupported, "%s of length %d, which has a large prime factor, is above the limit of 2^32", p.name, l.n))
			return
		}
		m := 1 << bits.Len(uint(2*l.n-2))
		long, single := lines{l.outer, m, l.inner}, lines{1, m, 1}
		if !p.fits(p.elem, long.size()) {
			return
		}
		chirp := p.temp(m)
		p.Run(p.kernels.step(using(chirp), step{kind: chirping, to: single, n: l.n, conjugate: inverse}))
		// The chirp is symmetric, so the spectrum of its conjugate is the conjugate of this.
		spectrum := p.through(m, chirp, p.along(single, false)...)

		convolved := p.through(long.size(), src, slices.Concat(
			[]move{p.stepping(step{kind: weighting, to: long, from: l.n}, chirp)},
			p.along(long, false),
			[]move{p.stepping(step{kind: weighting, to: long, from: m, conjugate: true}, spectrum)},
			p.along(long, true))...)
		last := step{kind: weighting, to: l, from: m}
		if inverse {
			last.divisor = l.n
		}
		p.stepping(last, chirp)(dst, convolved)
	}
}
