package matmul

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"github.com/gpuarray/gpuarray/internal/dtype"
	"github.com/gpuarray/gpuarray/internal/op"
	"github.com/gpuarray/gpuarray/internal/routine"
)

// blocks are a core's copies of m rows and n columns, k terms of each, and their m×n sums so far.
//
// Terms lie side by side in both, because only then does gonum not skip zeros, which would lose 0·NaN. Every line is
// aligned alike, because the order in which gonum adds depends on that.
type blocks[Acc dtype.Native] struct {
	m, n, k, pitch      int
	rows, columns, sums []Acc
}

func newBlocks[Acc dtype.Native](m, n, k int) *blocks[Acc] {
	const line = 16 // elements, which is at least a vector; a spare one spreads a column over the cache's sets
	pitch := (routine.CeilDiv(k, line) + k/blockDepth) * line
	return &blocks[Acc]{pitch: pitch, rows: make([]Acc, m*pitch), columns: make([]Acc, n*pitch), sums: make([]Acc, m*n)}
}

// A block says where lines are to be gathered from, and with what pitch they are put down.
type block struct{ first, line, step, lines, terms, pitch int }

// arithmetic is what differs between the types.
type arithmetic[T dtype.Element, Acc dtype.Native] struct {
	gather   func(dst []Acc, src []T, from block)
	multiply func(*blocks[Acc])
	round    func(dst []T, sums []Acc)
}

func native[T dtype.Native](multiply func(*blocks[T])) arithmetic[T, T] {
	return arithmetic[T, T]{
		multiply: multiply,
		round:    func(dst, sums []T) { copy(dst, sums) },
		gather:   gather[T],
	}
}

func gather[T dtype.Native](dst, src []T, from block) {
	for i := range from.lines {
		line, at := dst[i*from.pitch:][:from.terms], from.first+i*from.line
		if from.step == 1 && len(line) >= leastForGonum {
			copy(line, src[at:])
			continue
		}
		for term := range line {
			line[term] = src[at+term*from.step]
		}
	}
}

func halves[H dtype.F16 | dtype.BF16](widen func(H) float32, narrow func(float32) H) arithmetic[H, float32] {
	widenAll := op.Cast(dtype.Float32, dtype.Of[H]()).Loop
	return arithmetic[H, float32]{
		multiply: float32Blocks,
		round: func(dst []H, sums []float32) {
			for i, sum := range sums {
				dst[i] = narrow(sum)
			}
		},
		gather: func(dst []float32, src []H, from block) {
			for i := range from.lines {
				line, at := dst[i*from.pitch:][:from.terms], from.first+i*from.line
				if from.step == 1 {
					widenAll(dtype.Bytes(line), dtype.Bytes(src[at:][:len(line)]), nil, nil)
					continue
				}
				for term := range line {
					line[term] = widen(src[at+term*from.step])
				}
			}
		},
	}
}

// leastForGonum is the fewest terms that repay a call for each sum.
const leastForGonum = 12

var (
	float32Blocks    = byGonum(gonum.Implementation{}.Sgemm)
	float64Blocks    = byGonum(gonum.Implementation{}.Dgemm)
	complex64Blocks  = byGonum(gonum.Implementation{}.Cgemm)
	complex128Blocks = byGonum(gonum.Implementation{}.Zgemm)
)

type gemm[T dtype.Native] = func(tA, tB blas.Transpose, m, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int)

func byGonum[T dtype.Native](multiply gemm[T]) func(*blocks[T]) {
	const strip = 16 // columns, which stay in the nearest cache, and are too few for gonum to start goroutines
	return func(s *blocks[T]) {
		for j := 0; j < s.n; j += strip {
			multiply(blas.NoTrans, blas.Trans, s.m, min(strip, s.n-j), s.k,
				1, s.rows, s.pitch, s.columns[j*s.pitch:], s.pitch, 1, s.sums[j:], s.n)
		}
	}
}

// plainBlocks takes two rows and two columns at a time, which halves the loads. An odd one out is taken twice.
func plainBlocks[T dtype.Native](s *blocks[T]) {
	for i := 0; i < s.m; i += 2 {
		below := min(i+1, s.m-1)
		upper, lower := s.rows[i*s.pitch:][:s.k], s.rows[below*s.pitch:][:s.k]
		top, bottom := s.sums[i*s.n:][:s.n], s.sums[below*s.n:][:s.n]
		for j := 0; j < s.n; j += 2 {
			beside := min(j+1, s.n-1)
			left, right := s.columns[j*s.pitch:][:len(upper)], s.columns[beside*s.pitch:][:len(upper)]
			s00, s01, s10, s11 := top[j], top[beside], bottom[j], bottom[beside]
			for term, x := range upper {
				y, u, v := lower[term], left[term], right[term]
				s00, s01, s10, s11 = s00+x*u, s01+x*v, s10+y*u, s11+y*v
			}
			top[j], top[beside], bottom[j], bottom[beside] = s00, s01, s10, s11
		}
	}
}
