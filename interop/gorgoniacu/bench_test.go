//go:build cuda

package gorgoniacu_test

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"
	"unsafe"

	"gorgonia.org/cu"

	ga "github.com/gpuarray/gpuarray"
	"github.com/gpuarray/gpuarray/interop/gorgoniacu"
)

// compare times ours and cu's in turns, each of that many calls, and reports the medians and their ratio. cu gets
// its best case: a thread that is already locked, with the context current.
func compare(b *testing.B, dev *ga.Device, calls int, ours func() error, theirs func(cu.Stream) error) {
	var times [2][]float64
	turn := func(side int, call, wait func() error) (err error) {
		start := time.Now()
		for i := 0; i < calls && err == nil; i++ {
			err = call()
		}
		err = cmp.Or(err, wait())
		times[side] = append(times[side], time.Since(start).Seconds()*1e6/float64(calls))
		return err
	}
	round := func() {
		check(b, turn(0, ours, func() error { return dev.Wait(b.Context()) }))
		inContext(b, dev, func(h gorgoniacu.Handles) error {
			return turn(1, func() error { return theirs(h.Stream) }, cu.Synchronize)
		})
	}
	round()
	times = [2][]float64{}
	for b.Loop() {
		round()
	}
	median := func(side int) float64 { return slices.Sorted(slices.Values(times[side]))[len(times[side])/2] }
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(0), "µs/call")
	b.ReportMetric(median(1), "cu-µs/call")
	b.ReportMetric(median(0)/median(1), "×cu")
}

func allocate(b *testing.B, dev *ga.Device, bytes int64) (pointer cu.DevicePtr) {
	inContext(b, dev, func(gorgoniacu.Handles) (err error) {
		pointer, err = cu.MemAlloc(bytes)
		return cmp.Or(err, cu.MemsetD8(pointer, 0, bytes), cu.Synchronize())
	})
	b.Cleanup(func() { inContext(b, dev, func(gorgoniacu.Handles) error { return cu.MemFree(pointer) }) })
	return pointer
}

// BenchmarkLaunch runs axpy on 1,024 elements in each of our three ways, beside cu.Function.Launch.
func BenchmarkLaunch(b *testing.B) {
	const n = 1024
	dev := open(b)
	axpy, x, y := loadAxpy(b, dev), vector(b, dev, make([]float32, n)...), vector(b, dev, make([]float32, n)...)

	type axpyArgs struct {
		Y ga.Tile[float32]
		X ga.View[float32]
		A float32
		N int32
	}
	module, err := dev.Compile(ga.Source{Image: []byte(axpyPTX)})
	check(b, err)
	kernel, err := ga.NewKernel[axpyArgs](module, "axpy")
	check(b, err)

	const two = 0x40000000 // as a float32
	values := [...]uint64{uint64(allocate(b, dev, 4*n)), uint64(allocate(b, dev, 4*n)), two, n}
	var params []unsafe.Pointer
	for i := range values {
		params = append(params, unsafe.Pointer(&values[i]))
	}
	theirs := func(s cu.Stream) error { return axpy.Launch(n/256, 1, 1, 256, 1, 1, 0, s, params) }

	for _, way := range []struct {
		name   string
		launch func() error
	}{
		{"expression", func() error { return y.Set(ga.Add(y, ga.Scale(2, x))) }},
		{"kernel", func() error { return kernel.Launch(ga.Grid(n).Group(256), axpyArgs{y.Tile(), x.View(), 2, n}) }},
		{"adapter", func() error {
			return gorgoniacu.Launch(dev, axpy, line(n),
				gorgoniacu.Out(y.Tile()), gorgoniacu.In(x.View()), gorgoniacu.Value[float32](2), gorgoniacu.Value[int32](n))
		}},
	} {
		b.Run(way.name, func(b *testing.B) { compare(b, dev, 1000, way.launch, theirs) })
	}
}

// BenchmarkCopy moves an ordinary slice each way, beside cu.MemcpyHtoD and cu.MemcpyDtoH.
func BenchmarkCopy(b *testing.B) {
	dev := open(b)
	for _, bytes := range []int64{4 << 10, 1 << 20, 256 << 20} {
		host := slices.Repeat([]float32{1}, int(bytes/4))
		x, pointer, calls := vector(b, dev, host...), allocate(b, dev, bytes), int(min(max(32<<20/bytes, 1), 100))
		b.Run(fmt.Sprint("up/", bytes>>10, "KiB"), func(b *testing.B) {
			compare(b, dev, calls, func() error { return x.CopyFrom(host) },
				func(cu.Stream) error { return cu.MemcpyHtoD(pointer, unsafe.Pointer(&host[0]), bytes) })
		})
		b.Run(fmt.Sprint("down/", bytes>>10, "KiB"), func(b *testing.B) {
			compare(b, dev, calls, func() error { return x.CopyTo(host) },
				func(cu.Stream) error { return cu.MemcpyDtoH(unsafe.Pointer(&host[0]), pointer, bytes) })
		})
	}
}
