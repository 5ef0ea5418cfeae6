package scan_test

import (
	"errors"
	"testing"

	ga "github.com/gpuarray/gpuarray"
	"github.com/gpuarray/gpuarray/internal/kernelbench"
	rt "github.com/gpuarray/gpuarray/internal/routine/routinetest"
)

// BenchmarkTarget times running sums of 2²⁸ float32, and sums by key of 10⁸ rows.
func BenchmarkTarget(b *testing.B) {
	for _, c := range []struct {
		name          string
		columns, axis int
	}{{"cumsum", 1, 0}, {"cumsum-rows-of-100", 100, 1}, {"cumsum-rows-of-16384", 1 << 14, 1}, {"cumsum-axis-0", 1 << 14, 0}} {
		rt.Each(b, c.name, 1<<28, func(b rt.Bench) { timeCumSum(b, ga.Shape{b.N / c.columns, c.columns}, c.axis) })
	}
	rt.Each(b, "cumsum-tenth", 1<<28/10, func(b rt.Bench) { timeCumSum(b, ga.Shape{b.N}, 0) })
	rt.Each(b, "sum-by-key", 1e8, timeSumByKey)
}

func timeCumSum(b rt.Bench, shape ga.Shape, axis int) {
	x := rt.Eval(b, ga.Uniform[float32](1, 0, shape))
	got := ga.Cast[float64](rt.TimeSet(b, ga.CumSum(x, axis)))
	want := rt.Eval(b, ga.CumSum(ga.Cast[float64](x), axis))
	near := func(got, want ga.Operand[float64]) ga.Operand[bool] {
		return ga.LessEqual(ga.Abs(ga.Sub(got, want)), ga.Scale(1e-6, want))
	}
	b.Check("the sums", near(got, want))
	b.Check("the totals", near(ga.Take(got, ga.Const(-1), axis), ga.Sum(ga.Cast[float64](x), axis)))
}

func timeSumByKey(b rt.Bench) {
	const distinct = 1000
	k, v := rt.Eval(b, ga.Integers[int32](1, 0, ga.Shape{b.N}, 0, distinct)), rt.Eval(b, ga.Integers[int32](1, 1, ga.Shape{b.N}, 0, 100))
	out := kernelbench.Must(ga.New[int32](b.Dev, ga.Shape{distinct}))(b)
	b.Time(func() error {
		keys, sums, err := ga.SumByKey(k, v)
		if err != nil {
			return err
		}
		return errors.Join(out.Set(sums), keys.Close(), sums.Close())
	})
	b.Check("the sums", ga.Equal(out, ga.BincountWeighted(k, v, distinct)))
}
