package gpuarray_test

import (
	"math"
	"math/rand/v2"
	"path/filepath"
	"testing"

	ga "github.com/gpuarray/gpuarray"
	"github.com/gpuarray/gpuarray/internal/testdev"
)

// A formula is an expression of two arrays, and what it gives for two elements.
type formula struct {
	expr  ga.Expr[float32]
	exact func(x, y float64) float64
}

// newFormula chains a dozen operations at random, since drivers keep caches of their own from run to run.
func newFormula(seed uint64, x, y f32) formula {
	operations := []struct {
		expr  func(a, b f32) ga.Expr[float32]
		exact func(a, b float64) float64
	}{
		{ga.Add[float32], func(a, b float64) float64 { return a + b }},
		{ga.Sub[float32], func(a, b float64) float64 { return a - b }},
		{ga.Mul[float32], func(a, b float64) float64 { return a * b }},
		{ga.Maximum[float32], math.Max},
	}
	rng := rand.New(rand.NewPCG(seed, 0))
	f := formula{ga.Exp(x), func(x, _ float64) float64 { return math.Exp(x) }}
	for range 11 {
		op, side, before := operations[rng.IntN(len(operations))], rng.IntN(2), f
		f.expr = op.expr(before.expr, []f32{x, y}[side])
		f.exact = func(x, y float64) float64 { return op.exact(before.exact(x, y), []float64{x, y}[side]) }
	}
	return f
}

// BenchmarkFirstCall times an expression that the device has not seen, until its result is there. When compiled, it
// is also new to the disk cache; when cached, another open of the device has left it there.
func BenchmarkFirstCall(b *testing.B) {
	for _, name := range testdev.Names()[2:] {
		b.Run(name, func(b *testing.B) {
			xs, ys := randomSlice(1024), randomSlice(1024)
			firstCall := func(b *testing.B, dev *ga.Device, seed uint64, compiles int64) float64 {
				x, y, out := vectorOf(b, dev, xs...), vectorOf(b, dev, ys...), vectorOf(b, dev, ys...)
				f, before := newFormula(seed, x, y), dev.Stats().Compiles
				seconds := sample(b, dev, 1, func() error { return out.Set(f.expr) })
				if got := dev.Stats().Compiles - before; got != compiles {
					b.Fatalf("it took %d compiles, want %d", got, compiles)
				}
				for i, got := range must(ga.ToSlice(out))(b) {
					if want := f.exact(float64(xs[i]), float64(ys[i])); !(math.Abs(float64(got)-want) <= 1e-4*max(math.Abs(want), 1)) {
						b.Fatalf("element %d is %v, want %v", i, got, want)
					}
				}
				return seconds
			}
			testdev.Open(b, name) // keeps the driver's context
			for _, kind := range []string{"compiled", "cached"} {
				b.Run(kind, func(b *testing.B) {
					var samples []float64
					for b.Loop() {
						cache, seed := ga.DiskCache(filepath.Join(b.TempDir(), "kernels")), rand.Uint64()
						dev := testdev.Open(b, name, cache)
						seconds := firstCall(b, dev, seed, 1)
						if kind == "cached" {
							check(b, dev.Close())
							dev = testdev.Open(b, name, cache)
							seconds = firstCall(b, dev, seed, 0)
						}
						check(b, dev.Close())
						samples = append(samples, seconds)
					}
					b.ReportMetric(median(samples)*1e9, "ns/op")
				})
			}
		})
	}
}
