package gpuarray_test

import (
	"context"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	ga "github.com/gpuarray/gpuarray"
	"github.com/gpuarray/gpuarray/internal/dtype"
	"github.com/gpuarray/gpuarray/internal/testdev"
)

// The benchmarks time what scripts/compare.py times for the peers, in the same way: the median, by the wall
// clock, of batches of calls that end in a wait. Each checks its result in float64.

type f32 = ga.Operand[float32]

// eachRealDevice runs a benchmark on every device but strict, which is slow on purpose.
func eachRealDevice(b *testing.B, run func(b *testing.B, dev *ga.Device)) {
	for _, name := range testdev.Names() {
		if name != "strict" {
			b.Run(name, func(b *testing.B) { run(b, testdev.Open(b, name)) })
		}
	}
}

// sample returns the seconds that one of a batch of calls takes.
func sample(b *testing.B, dev *ga.Device, calls int, call func() error) float64 {
	start := time.Now()
	for range calls {
		if err := call(); err != nil {
			b.Fatal(err)
		}
	}
	check(b, dev.Wait(context.Background()))
	return time.Since(start).Seconds() / float64(calls)
}

func median(samples []float64) float64 { return slices.Sorted(slices.Values(samples))[len(samples)/2] }

// timed returns the median seconds of a call, after a batch to warm up.
func timed(b *testing.B, dev *ga.Device, calls int, call func() error) float64 {
	sample(b, dev, calls, call)
	var samples []float64
	for b.Loop() {
		samples = append(samples, sample(b, dev, calls, call))
	}
	b.ReportMetric(median(samples)*1e9, "ns/op")
	return median(samples)
}

// onAllCores gives each core a share of n, and adds up what they return.
func onAllCores(n int, f func(lo, hi int) float64) (total float64) {
	var wg sync.WaitGroup
	results := make([]float64, runtime.GOMAXPROCS(0))
	for i := range results {
		wg.Go(func() { results[i] = f(i*n/len(results), (i+1)*n/len(results)) })
	}
	wg.Wait()
	for _, r := range results {
		total += r
	}
	return total
}

// randomSlice returns values from 0.5 up to 1.5.
func randomSlice(n int) []float32 {
	data := make([]float32, n)
	onAllCores(n, func(lo, hi int) float64 {
		for i := lo; i < hi; i++ {
			data[i] = 0.5 + rand.Float32()
		}
		return 0
	})
	return data
}

func blackScholes(s, k, t f32) ga.Expr[float32] {
	cdf := func(d f32) f32 { return ga.Scale(0.5, ga.Add(ga.Like(d, 1), ga.Erf(ga.Scale(0.70710678, d)))) }
	v := ga.Scale(0.3, ga.Sqrt(t))
	d1 := ga.Div(ga.Add(ga.Log(ga.Div(s, k)), ga.Scale(0.065, t)), v)
	return ga.Sub(ga.Mul(s, cdf(d1)), ga.Mul(ga.Mul(k, ga.Exp(ga.Scale(-0.02, t))), cdf(ga.Sub(d1, v))))
}

func blackScholesExact(s, k, t float64) float64 {
	cdf := func(d float64) float64 { return 0.5 * (1 + math.Erf(d/math.Sqrt2)) }
	v := 0.3 * math.Sqrt(t)
	d1 := (math.Log(s/k) + 0.065*t) / v
	return s*cdf(d1) - k*math.Exp(-0.02*t)*cdf(d1-v)
}

// A workload is an expression, its exact result, and perhaps the loop that a Go programmer would write for it.
type workload[T dtype.Real] struct {
	expr  func() ga.Expr[T]
	exact func(i int) float64
	loop  func()
}

func (w workload[T]) run(b *testing.B, name string, dev *ga.Device) {
	b.Run(name, func(b *testing.B) {
		out := must(ga.New[T](dev, w.expr().Shape()))(b)
		defer func() { check(b, out.Close()) }()
		call := func() error { return out.Set(w.expr()) }
		before := dev.Stats()
		timed(b, dev, 10, call)
		b.ReportMetric(float64(dev.Stats().PooledBytes-before.PooledBytes), "scratch-B")
		if w.loop != nil && dev.Name() == "cpu" {
			var ratios []float64
			for range 9 {
				ratios = append(ratios, sample(b, dev, 10, call)/sample(b, dev, 10, func() error { w.loop(); return nil }))
			}
			b.ReportMetric(median(ratios), "x-Go-loop")
		}

		got := must(ga.ToSlice(out))(b)
		tolerance := map[bool]float64{true: 2e-6}[T(1)/2 != 0]
		wrong := onAllCores(len(got), func(lo, hi int) (count float64) {
			for i := lo; i < hi; i++ {
				if want := w.exact(i); !(math.Abs(float64(got[i])-want) <= tolerance*max(math.Abs(want), 1)) {
					count++
				}
			}
			return count
		})
		if wrong > 0 {
			b.Errorf("%v of %d results are wrong", wrong, len(got))
		}
	})
}

// BenchmarkLarge has 2²⁸ elements on a GPU, and 2²⁴ on the CPU.
func BenchmarkLarge(b *testing.B) {
	eachRealDevice(b, func(b *testing.B, dev *ga.Device) {
		side := 1 << 14
		if dev.Name() == "cpu" {
			side = 1 << 12
		}
		n := side * side
		xs, ys, zs, outs := randomSlice(n), randomSlice(n), randomSlice(n), make([]float32, n)
		x, y, z := vectorOf(b, dev, xs...), vectorOf(b, dev, ys...), vectorOf(b, dev, zs...)
		total := func(start, stride, count int, term func(i int) float64) (s float64) {
			for i := range count {
				s += term(start + i*stride)
			}
			return s
		}
		element := func(i int) float64 { return float64(xs[i]) }

		workload[float32]{
			expr:  func() ga.Expr[float32] { return ga.Add(ga.Scale(2, x), y) },
			exact: func(i int) float64 { return 2*float64(xs[i]) + float64(ys[i]) },
			loop: func() {
				onAllCores(n, func(lo, hi int) float64 {
					x, y, out := xs[lo:hi], ys[lo:hi], outs[lo:hi]
					for i := range out {
						out[i] = 2*x[i] + y[i]
					}
					return 0
				})
			},
		}.run(b, "axpy", dev)
		workload[float32]{
			expr:  func() ga.Expr[float32] { return blackScholes(x, y, z) },
			exact: func(i int) float64 { return blackScholesExact(float64(xs[i]), float64(ys[i]), float64(zs[i])) },
		}.run(b, "black-scholes", dev)
		workload[float32]{
			expr:  func() ga.Expr[float32] { return ga.Sum(x) },
			exact: func(int) float64 { return total(0, 1, n, element) },
		}.run(b, "sum", dev)
		workload[float32]{
			expr: func() ga.Expr[float32] { return ga.Sum(ga.Square(ga.Sub(x, y))) },
			exact: func(int) float64 {
				return total(0, 1, n, func(i int) float64 { d := float64(xs[i]) - float64(ys[i]); return d * d })
			},
			loop: func() {
				onAllCores(n, func(lo, hi int) float64 {
					x, y, s := xs[lo:hi], ys[lo:hi], float32(0)
					for i := range x {
						s += (x[i] - y[i]) * (x[i] - y[i])
					}
					return float64(s)
				})
			},
		}.run(b, "squared-differences", dev)
		workload[int64]{
			expr:  func() ga.Expr[int64] { return ga.ArgMax(x) },
			exact: func(int) float64 { return float64(slices.Index(xs, slices.Max(xs))) },
		}.run(b, "argmax", dev)
		workload[float32]{
			expr:  func() ga.Expr[float32] { return ga.Sum(x.Reshape(side, side), 0) },
			exact: func(i int) float64 { return total(i, side, side, element) },
		}.run(b, "sum-axis-0", dev)
		workload[float32]{
			expr:  func() ga.Expr[float32] { return ga.Sum(x.Reshape(side, side), 1) },
			exact: func(i int) float64 { return total(i*side, 1, side, element) },
		}.run(b, "sum-axis-1", dev)
	})
}

// BenchmarkSmall adds 1,024 elements, into an array that is there and into a new one.
func BenchmarkSmall(b *testing.B) {
	eachRealDevice(b, func(b *testing.B, dev *ga.Device) {
		xs, ys := randomSlice(1024), randomSlice(1024)
		x, y := vectorOf(b, dev, xs...), vectorOf(b, dev, ys...)
		out := vectorOf(b, dev, make([]float32, 1024)...)
		verify := func(b *testing.B) {
			for i, got := range must(ga.ToSlice(out))(b) {
				if got != xs[i]+ys[i] {
					b.Fatalf("element %d is %v, want %v", i, got, xs[i]+ys[i])
				}
			}
		}
		b.Run("add-set", func(b *testing.B) {
			timed(b, dev, 5000, func() error { return out.Set(ga.Add(x, y)) })
			verify(b)
		})
		b.Run("add-eval", func(b *testing.B) {
			timed(b, dev, 5000, func() (err error) {
				if err = out.Close(); err == nil {
					out, err = ga.Eval(ga.Add(x, y))
				}
				return err
			})
			verify(b)
		})
	})
}
