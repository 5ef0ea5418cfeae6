//go:build cuda

package gorgoniacu_test

import (
	"cmp"
	_ "embed"
	"errors"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"gorgonia.org/cu"

	ga "github.com/gpuarray/gpuarray"
	"github.com/gpuarray/gpuarray/interop/gorgoniacu"
	"github.com/gpuarray/gpuarray/interop/raw"
)

//go:embed testdata/axpy.ptx
var axpyPTX string

func check(tb testing.TB, err error) {
	if err != nil {
		tb.Helper()
		tb.Fatal(err)
	}
}

func open(tb testing.TB) *ga.Device {
	tb.Helper()
	dev, err := ga.OpenNamed("cuda")
	check(tb, err)
	tb.Cleanup(func() { check(tb, dev.Close()) })
	return dev
}

// inContext calls cu with no window.
func inContext(tb testing.TB, dev *ga.Device, fn func(gorgoniacu.Handles) error) {
	tb.Helper()
	check(tb, gorgoniacu.With(dev, nil, fn))
}

func loadAxpy(tb testing.TB, dev *ga.Device) (f cu.Function) {
	tb.Helper()
	inContext(tb, dev, func(gorgoniacu.Handles) error {
		module, err := cu.LoadData(axpyPTX)
		if err == nil {
			f, err = module.Function("axpy")
		}
		return err
	})
	return f
}

func vector(tb testing.TB, dev *ga.Device, data ...float32) *ga.Array[float32] {
	tb.Helper()
	x, err := ga.FromSlice(dev, data, ga.Shape{len(data)})
	check(tb, err)
	return x
}

func holds(t *testing.T, x *ga.Array[float32], want ...float32) {
	t.Helper()
	if got, err := ga.ToSlice(x); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v, want %v", got, err, want)
	}
}

func line(n int) gorgoniacu.Grid {
	return gorgoniacu.Grid{Blocks: [3]int{(n + 255) / 256}, Threads: [3]int{256}}
}

func TestHandlesAreThePrimaryContextAndAStreamOfIt(t *testing.T) {
	inContext(t, open(t), func(h gorgoniacu.Handles) error {
		current, err := cu.CurrentContext()
		check(t, err)
		primary, err := h.Device.RetainPrimaryCtx()
		check(t, err)
		if h.Context != current || h.Context != primary || h.Stream == cu.NoStream {
			t.Errorf("got %+v, where %v is current and %v primary", h, current, primary)
		}
		return cmp.Or(h.Stream.Synchronize(), h.Device.ReleasePrimaryCtx())
	})
}

func TestCuWorksOnOurMemoryInOrder(t *testing.T) {
	dev := open(t)
	other, err := dev.NewQueue()
	check(t, err)
	x, y := vector(t, dev, 1, 2, 3), vector(t, dev, 0, 0, 0, 0)
	windows := []raw.Window{raw.Write(y.Slice(ga.From(2))), raw.Read(x.View().Slice(ga.From(1)))}
	check(t, gorgoniacu.With(other, windows, func(h gorgoniacu.Handles) error {
		return cu.MemcpyDtoDAsync(h.Memory[0].Pointer, h.Memory[1].Pointer, 8, h.Stream)
	}))
	check(t, x.CopyFrom([]float32{7, 8, 9}))
	holds(t, y, 0, 0, 2, 3)
}

// ownedByCu returns memory that cu allocates as a program of its own would, outside With, and a function that
// reads and frees it.
func ownedByCu(t *testing.T, dev *ga.Device, data []float32) (cu.DevicePtr, func() []float32) {
	var context cu.CUContext
	inContext(t, dev, func(h gorgoniacu.Handles) error {
		context = h.Context
		return nil
	})
	runtime.LockOSThread()
	check(t, cu.PushCurrentCtx(context))
	bytes := int64(4 * len(data))
	pointer, err := cu.MemAlloc(bytes)
	check(t, err)
	check(t, cmp.Or(cu.MemcpyHtoD(pointer, unsafe.Pointer(&data[0]), bytes), cu.Synchronize()))
	return pointer, func() []float32 {
		defer runtime.UnlockOSThread()
		check(t, cmp.Or(cu.MemcpyDtoH(unsafe.Pointer(&data[0]), pointer, bytes), cu.MemFree(pointer)))
		_, err := cu.PopCurrentCtx()
		check(t, err)
		return data
	}
}

func TestWeCopyToAndFromCusMemory(t *testing.T) {
	dev := open(t)
	pointer, free := ownedByCu(t, dev, []float32{1, 2, 3})
	x, err := gorgoniacu.Adopt[float32](dev, pointer, ga.Shape{2})
	check(t, err)
	holds(t, x, 1, 2)
	check(t, cmp.Or(x.CopyFrom([]float32{5, 6}), x.Close()))
	if got := free(); !slices.Equal(got, []float32{5, 6, 3}) {
		t.Errorf("cu read %v", got)
	}
}

func TestOurKernelsRunOnCusPitchedMemory(t *testing.T) {
	dev := open(t)
	pointer, free := ownedByCu(t, dev, []float32{1, 2, -1, 3, 4, -1})
	x, err := gorgoniacu.Adopt[float32](dev, pointer, ga.Shape{2, 2}, ga.Strides(3, 1))
	check(t, err)
	check(t, cmp.Or(x.Set(ga.Square(x)), x.Close()))
	if got := free(); !slices.Equal(got, []float32{1, 4, -1, 9, 16, -1}) {
		t.Errorf("cu read %v", got)
	}
}

func TestCusKernelsRunBetweenOurs(t *testing.T) {
	dev := open(t)
	other, err := dev.NewQueue()
	check(t, err)
	axpy, x, y := loadAxpy(t, dev), vector(t, dev, 0, 0, 0), vector(t, dev, 0, 0, 0, 0)
	for range 100 {
		check(t, x.Set(ga.Add(x, ga.Iota[float32](3))))
		check(t, gorgoniacu.Launch(other, axpy, line(3), gorgoniacu.Out(y.Slice(ga.From(1))), gorgoniacu.In(x.View()),
			gorgoniacu.Value[float32](2), gorgoniacu.Value[int32](3)))
	}
	holds(t, y, 0, 0, 10100, 20200)
}

func TestBadLaunchesAreRefused(t *testing.T) {
	dev := open(t)
	axpy, y := loadAxpy(t, dev), vector(t, dev, 1, 2, 3, 4)
	out, in, a, n := gorgoniacu.Out(y.Tile()), gorgoniacu.In(y.View()), gorgoniacu.Value[float32](1), gorgoniacu.Value[int32](4)
	strided := gorgoniacu.In(y.View().Slice(ga.Whole().Step(2)))
	for _, c := range []struct {
		err, kind error
		detail    string
	}{
		{gorgoniacu.Launch(dev, axpy, line(4), out, in, a), ga.ErrSignature, "more than 3"},
		{gorgoniacu.Launch(dev, axpy, line(4), out, in, a, n, n), ga.ErrSignature, "4 arguments, not 5"},
		{gorgoniacu.Launch(dev, axpy, line(4), out, in, gorgoniacu.Value(1.0), n), ga.ErrSignature, "argument 2 has 8 bytes"},
		{gorgoniacu.Launch(dev, axpy, line(4), out, gorgoniacu.Arg{}, a, n), ga.ErrSignature, "argument 1"},
		{gorgoniacu.Launch(dev, axpy, line(4), out, strided, a, n), ga.ErrShape, "contiguous"},
		{gorgoniacu.Launch(dev, axpy, line(-1000), out, in, a, n), ga.ErrShape, "negative"},
		{gorgoniacu.Launch(dev, axpy, gorgoniacu.Grid{Blocks: [3]int{1}}, out, in, a, n), cu.InvalidValue, "driver refused"},
		{gorgoniacu.Launch(dev, cu.Function{}, line(4)), ga.ErrClosed, "function"},
		{gorgoniacu.With(dev, nil, nil), ga.ErrClosed, "function"},
	} {
		if !errors.Is(c.err, c.kind) || !strings.Contains(c.err.Error(), c.detail) {
			t.Errorf("got %v, want %v that mentions %q", c.err, c.kind, c.detail)
		}
	}
	check(t, gorgoniacu.Launch(dev, axpy, line(0), out, in, a, n))
	holds(t, y, 1, 2, 3, 4)
}
