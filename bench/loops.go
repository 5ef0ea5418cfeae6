package main

import (
	"math"
	"runtime"
	"slices"
	"sync"
)

// loop is what a Go programmer would write for all cores, without assembly. Its sort is slices.Sort.
func loop(w workload, data hostData) (func() error, func() result) {
	shape, n := w.Operands[0].Shape, w.Operands[0].size()
	rows, columns := asMatrix(shape)
	x, y, z, out := data[0][:n], data[1][:n], data[2][:n], make([]float32, n)
	var run func()
	switch w.Formula {
	case "axpy":
		run = func() { onAllCores(n, func(lo, hi int) { axpy(out[lo:hi], 2, x[lo:hi], y[lo:hi]) }) }
	case "x+y":
		run = func() { axpy(out, 1, x, y) }
	case "Black-Scholes":
		run = func() {
			onAllCores(n, func(lo, hi int) {
				for i := lo; i < hi; i++ {
					out[i] = float32(optionPrice(float64(x[i]), float64(y[i]), float64(z[i])))
				}
			})
		}
	case "sum":
		shape, run = nil, func() { out[0] = total(inShares(n, func(lo, hi int) float32 { return total(x[lo:hi]) })) }
	case "squared differences":
		shape, run = nil, func() { out[0] = total(inShares(n, func(lo, hi int) float32 { return distance(x[lo:hi], y[lo:hi]) })) }
	case "argmax":
		best := 0
		return func() error { best = argmax(x); return nil }, func() result { return result{nil, func(int) float64 { return float64(best) }} }
	case "sum on axis 0":
		shape, run = []int{columns}, func() {
			onAllCores(columns, func(lo, hi int) {
				clear(out[lo:hi])
				for row := range slices.Chunk(x, columns) {
					axpy(out[lo:hi], 1, row[lo:hi], out[lo:hi])
				}
			})
		}
	case "sum on axis 1":
		shape, run = []int{rows}, eachRow(rows, func(i int) { out[i] = total(x[i*columns:][:columns]) })
	case "softmax":
		run = eachRow(rows, func(i int) { softmax(out[i*columns:][:columns], x[i*columns:][:columns]) })
	case "transpose":
		const block = 16
		shape, run = []int{columns, rows}, eachRow(columns/block, func(band int) {
			for i := range rows {
				for j, v := range x[i*columns+band*block:][:block] {
					out[(band*block+j)*rows+i] = v
				}
			}
		})
	case "Jacobi stencil":
		inner := columns - 2
		shape, run = []int{rows - 2, inner}, eachRow(rows-2, func(i int) {
			row := x[(i+1)*columns:]
			up, down, left, right, to := x[i*columns+1:][:inner], row[columns+1:][:inner], row[:inner], row[2:][:inner], out[i*inner:][:inner]
			for j := range to {
				to[j] = 0.25 * (up[j] + down[j] + left[j] + right[j])
			}
		})
	case "cumulative sum":
		run = func() { cumulate(out, x) }
	case "sort":
		run = func() { slices.Sort(out[:copy(out, x)]) }
	default:
		return nil, nil
	}
	return func() error { run(); return nil }, func() result { return resultOf(out, shape...) }
}

func eachRow(rows int, f func(i int)) func() {
	return func() {
		onAllCores(rows, func(lo, hi int) {
			for i := lo; i < hi; i++ {
				f(i)
			}
		})
	}
}

// inShares returns what f makes of each core's share of n, in order.
func inShares[T any](n int, f func(lo, hi int) T) []T {
	var wg sync.WaitGroup
	results := make([]T, runtime.GOMAXPROCS(0))
	for i := range results {
		wg.Go(func() { results[i] = f(i*n/len(results), (i+1)*n/len(results)) })
	}
	wg.Wait()
	return results
}

func axpy(out []float32, a float32, x, y []float32) {
	x, y = x[:len(out)], y[:len(out)]
	for i := range out {
		out[i] = a*x[i] + y[i]
	}
}

// total keeps four sums going, or else the latency of an addition would bound it rather than memory.
func total(x []float32) float32 {
	var a, b, c, d float32
	for ; len(x) >= 4; x = x[4:] {
		a, b, c, d = a+x[0], b+x[1], c+x[2], d+x[3]
	}
	for _, v := range x {
		a += v
	}
	return a + b + c + d
}

func distance(x, y []float32) (squares float32) {
	y = y[:len(x)]
	for i := range x {
		squares += (x[i] - y[i]) * (x[i] - y[i])
	}
	return squares
}

func argmax(x []float32) (best int) {
	for _, i := range inShares(len(x), func(lo, hi int) int {
		at, greatest := lo, x[lo]
		for i, v := range x[lo:hi] {
			if v > greatest {
				at, greatest = lo+i, v
			}
		}
		return at
	}) {
		if x[i] > x[best] {
			best = i
		}
	}
	return best
}

func softmax(out, x []float32) {
	greatest := slices.Max(x)
	for i, v := range x {
		out[i] = float32(math.Exp(float64(v - greatest)))
	}
	scale := 1 / total(out)
	for i := range out {
		out[i] *= scale
	}
}

// cumulate starts each core's share from the sum of those before it. A float32 would stop growing at 2²⁴.
func cumulate(out, x []float32) {
	type share struct {
		lo  int
		sum float32
	}
	shares := inShares(len(x), func(lo, hi int) share { return share{lo, total(x[lo:hi])} })
	onAllCores(len(x), func(lo, hi int) {
		running := 0.0
		for _, s := range shares {
			if s.lo < lo {
				running += float64(s.sum)
			}
		}
		for i, v := range x[lo:hi] {
			running += float64(v)
			out[lo+i] = float32(running)
		}
	})
}
