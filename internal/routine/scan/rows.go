package scan

import (
	"bytes"

	"github.com/gpuarray/gpuarray/backend"
	"github.com/gpuarray/gpuarray/internal/dtype"
	"github.com/gpuarray/gpuarray/internal/routine"
)

// rowKernels has, for each type that is computed in, what returns the CPU's kernel for rows and its number of groups.
var rowKernels = [dtype.Count]func(*pass) (backend.Func, int){
	dtype.Int8: realRows[int8], dtype.Int16: realRows[int16], dtype.Int32: realRows[int32], dtype.Int64: realRows[int64],
	dtype.Uint8: realRows[uint8], dtype.Uint16: realRows[uint16], dtype.Uint32: realRows[uint32], dtype.Uint64: realRows[uint64],
	dtype.Float32: realRows[float32], dtype.Float64: realRows[float64],
	dtype.Complex64: nativeRows[complex64], dtype.Complex128: nativeRows[complex128],
}

func realRows[T dtype.Real](p *pass) (backend.Func, int) {
	switch Reduction(p.Name) {
	case Min:
		return rows(p, minima[T])
	case Max:
		return rows(p, maxima[T])
	}
	return nativeRows[T](p)
}

func nativeRows[T dtype.Native](p *pass) (backend.Func, int) {
	if Reduction(p.Name) == Prod {
		return rows(p, products[T])
	}
	return rows(p, sums[T])
}

// A line scans up to cpuTile elements that follow a total. dst is as long as src, and may be src.
type line[T dtype.Native] func(dst, src []T, before T)

// sums adds in three tiers, so that no chain of rounding is long.
func sums[T dtype.Native](dst, src []T, before T) {
	var nothing T
	nothing = -nothing // only -0 leaves every float as it is
	far, near := nothing, nothing
	for turn := 1; len(src) > 0; turn++ {
		n, base, total := min(len(src), 2*batch), before+(far+near), nothing
		part := dst[:n]
		for i, v := range src[:n] {
			total += v
			part[i] = base + total
		}
		if dst, src, near = dst[n:], src[n:], near+total; turn%batch == 0 {
			far, near = far+near, nothing
		}
	}
}

func products[T dtype.Native](dst, src []T, before T) {
	for i, v := range src {
		before *= v
		dst[i] = before
	}
}

func minima[T dtype.Real](dst, src []T, before T) {
	for i, v := range src {
		if !(v > before) { // rare, and min is slow on floats
			before = min(before, v)
		}
		dst[i] = before
	}
}

func maxima[T dtype.Real](dst, src []T, before T) {
	for i, v := range src {
		if !(v < before) {
			before = max(before, v)
		}
		dst[i] = before
	}
}

// folds sets total's one element by the reduction's own loop, which is faster than a scan, and reports whether that
// will do. The loop starts its lanes from the identity, which may lose a -0 or a complex infinity.
func folds[T dtype.Native](p *pass, total, src []T) bool {
	if p.Type.IsComplex() || Reduction(p.Name) == Prod {
		return false
	}
	total[0] = dtype.As[T](p.Identity)
	p.Along(dtype.Bytes(total), nil, dtype.Bytes(src), nil)
	return total[0] != 0 || !p.Type.IsFloat()
}

func rows[T dtype.Native](p *pass, scan line[T]) (backend.Func, int) {
	share, stored, identity := routine.CeilDiv(groupWork, p.span), p.in.Type.Size(), dtype.As[T](p.Identity)
	widen, narrow, half := converter(p.Type, p.in.Type), converter(p.in.Type, p.Type), p.in.Type.IsHalf()

	return func(group int, args [][]byte) {
		in, out, heads := p.memory(args, "in"), p.memory(args, "out"), p.memory(args, "heads")
		carries, totals := dtype.Slice[T](p.memory(args, "carries")), dtype.Slice[T](p.memory(args, "totals"))
		restarts, room := dtype.Slice[bool](p.memory(args, "restarts")), make([]T, min(p.span, p.size()))
		for span := group * share; span < min((group+1)*share, p.spans); span++ {
			start := span * p.span
			n := min(p.span, p.size()-start)
			src, dst := room[:n], room[:n]
			if half {
				widen(dtype.Bytes(src), in[start*stored:][:n*stored])
			} else if src = dtype.Slice[T](in)[start:][:n]; !p.totals {
				dst = dtype.Slice[T](out)[start:][:n]
			}

			segments := 0
			isHead := start%p.length == 0 || heads != nil && heads[start] == 1
			for lo, rowEnd := 0, p.length-start%p.length; lo < n; segments++ {
				hi, before := min(rowEnd, n), identity
				if heads != nil {
					if next := bytes.IndexByte(heads[start+lo+1:start+hi], 1); next >= 0 {
						hi = lo + 1 + next
					}
				}
				switch {
				case p.totals && hi < n: // only the last segment counts
				case p.totals && folds(p, totals[span:span+1], src[lo:]):
					dst[n-1] = totals[span]
				case lo == 0 && !isHead && p.carried:
					before = carries[span-1]
					scan(dst[:hi], src[:hi], before)
				default:
					dst[lo] = src[lo]
					scan(dst[lo+1:hi], src[lo+1:hi], src[lo])
				}
				if p.exclusive && !p.totals {
					copy(dst[lo+1:hi], dst[lo:hi])
					dst[lo] = before
				}
				if lo = hi; lo == rowEnd {
					rowEnd += p.length
				}
			}

			if p.totals {
				totals[span], restarts[span] = dst[n-1], isHead || segments > 1
			} else if half {
				narrow(out[start*stored:], dtype.Bytes(dst))
			}
		}
	}, routine.CeilDiv(p.spans, share)
}
