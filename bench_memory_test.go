package gpuarray_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	ga "github.com/gpuarray/gpuarray"
	"github.com/gpuarray/gpuarray/mapping"
)

// BenchmarkCopy moves 1 GiB from and to an ordinary slice.
func BenchmarkCopy(b *testing.B) {
	eachRealDevice(b, func(b *testing.B, dev *ga.Device) {
		const n = 1 << 28
		sent, back := randomSlice(n), make([]float32, n)
		x := must(ga.New[float32](dev, ga.Shape{n}))(b)
		report := func(b *testing.B, seconds float64) {
			b.ReportMetric(4*n/seconds/1e9, "GB/s")
			b.ReportMetric(float64(dev.Stats().StagingBytes), "staging-B")
		}
		b.Run("up", func(b *testing.B) { report(b, timed(b, dev, 1, func() error { return x.CopyFrom(sent) })) })
		b.Run("down", func(b *testing.B) {
			check(b, x.CopyFrom(sent))
			report(b, timed(b, dev, 1, func() error { return x.CopyTo(back) }))
			if !slices.Equal(sent, back) {
				b.Error("the data came back changed")
			}
		})
	})
}

// BenchmarkStorage adds 1 to 16 MiB in each storage: by a kernel alone, and by turns with the host, which maps
// all of the array or a half.
func BenchmarkStorage(b *testing.B) {
	eachRealDevice(b, func(b *testing.B, dev *ga.Device) {
		const n = 1 << 22
		for _, storage := range []ga.Storage{ga.DeviceLocal, ga.SVM, ga.HostPointer, ga.SubBuffer, ga.MappedPinned, ga.Managed} {
			x, err := ga.New[int32](dev, ga.Shape{n}, ga.Require(storage))
			if errors.Is(err, ga.ErrUnsupported) {
				continue
			}
			check(b, err)
			for _, c := range []struct {
				name   string
				tile   ga.Tile[int32]
				byHost bool
			}{{"kernel", x.Tile(), false}, {"turns", x.Tile(), true}, {"turns-on-half", x.Slice(ga.From(n / 2)), true}} {
				b.Run(storage.String()+"/"+c.name, func(b *testing.B) { takeTurns(b, c.tile, c.byHost) })
			}
			check(b, x.Close())
		}
	})
}

func takeTurns(b *testing.B, tile ga.Tile[int32], byHost bool) {
	check(b, tile.Fill(0))
	dev, added, calls := tile.Device(), int32(0), 0
	before := dev.Stats().CopiedBytes
	timed(b, dev, 10, func() error {
		calls, added = calls+1, added+1
		if err := tile.Set(ga.Add(tile, ga.Const[int32](1))); err != nil || !byHost {
			return err
		}
		added++
		return tile.Map(func(data []int32) error {
			for i := range data {
				data[i]++
			}
			return nil
		})
	})
	b.ReportMetric(float64(dev.Stats().CopiedBytes-before)/float64(calls), "copied-B")
	if !must(ga.Value(ga.All(ga.Equal(tile, ga.Const(added)))))(b) {
		b.Errorf("not every element is %d", added)
	}
}

// BenchmarkTiles shows that the cost of a tile does not grow with their number: each is filled on one of two
// queues, and then all are mapped at once.
func BenchmarkTiles(b *testing.B) {
	eachRealDevice(b, func(b *testing.B, dev *ga.Device) {
		queues := []*ga.Queue{must(dev.NewQueue())(b), must(dev.NewQueue())(b)}
		for _, n := range []int{1000, 10000, 100000} {
			b.Run(fmt.Sprint(n), func(b *testing.B) {
				x := must(ga.New[int32](dev, ga.Shape{n, 16}))(b)
				round := func() error {
					tiles := slices.Collect(x.Tiles(1, 16))
					for i, tile := range tiles {
						check(b, tile.On(queues[i%2]).Fill(int32(i)))
					}
					open := make([]*mapping.Mapping[int32], n)
					for i, tile := range tiles {
						if open[i] = must(tile.BeginMap(mapping.ReadWrite))(b); open[i].Data()[15] != int32(i) {
							return fmt.Errorf("tile %d holds %v", i, open[i].Data())
						}
					}
					for _, m := range open {
						check(b, m.Unmap())
					}
					return nil
				}
				check(b, x.Slice(ga.At(0)).Fill(0)) // compiles the kernel
				var samples []float64
				for b.Loop() {
					samples = append(samples, sample(b, dev, 1, round))
				}
				b.ReportMetric(median(samples)*1e6/float64(n), "µs/tile")
			})
		}
	})
}
