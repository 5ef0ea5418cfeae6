package gpuarray_test

import (
	"context"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	ga "github.com/gpuarray/gpuarray"
	"github.com/gpuarray/gpuarray/internal/kernelbench"
	"github.com/gpuarray/gpuarray/internal/testdev"
)

// A figure is the median, by the wall clock, of batches of calls that end in a wait. The comparison with other
// libraries is the program in the folder bench.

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

// randomSlice returns values from 0.5 up to 1.5.
func randomSlice(n int) []float32 {
	data := make([]float32, n)
	for i := range data {
		data[i] = 0.5 + rand.Float32()
	}
	return data
}

const addCUDA = `extern "C" __global__ void add(float *out, const float *x, const float *y) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = x[i] + y[i];
}`

// BenchmarkSmall adds 1,024 elements, into an array that is there and into a new one, and on CUDA by cuLaunchKernel alone.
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
		const calls = 5000
		measure := func(name string, call func() error) {
			b.Run(name, func(b *testing.B) {
				timed(b, dev, calls, call)
				b.ReportMetric(testing.AllocsPerRun(calls, func() { check(b, call()) }), "allocs/call")
				verify(b)
			})
		}
		measure("set", func() error { return out.Set(ga.Add(x, y)) })
		measure("eval", func() (err error) {
			if err = out.Close(); err == nil {
				out, err = ga.Eval(ga.Add(x, y))
			}
			return err
		})
		if !isCUDA(dev) {
			return
		}
		b.Run("raw", func(b *testing.B) {
			driver := kernelbench.OpenDriver(b)
			sums := driver.Upload(make([]float32, len(xs)))
			batch := driver.Batch(calls, driver.Function(addCUDA, "add"), len(xs)/256, 256, sums, driver.Upload(xs), driver.Upload(ys))
			b.ReportMetric(timed(b, dev, 1, batch)/calls*1e9, "ns/op")
			if !slices.Equal(driver.Download(sums, len(xs)), must(ga.ToSlice(out))(b)) {
				b.Error("the sums differ")
			}
		})
	})
}
