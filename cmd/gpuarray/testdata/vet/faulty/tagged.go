//go:build tagged

package faulty

import ga "github.com/gpuarray/gpuarray"

func send(t ga.Tile[int32], out chan []int32) error {
	return t.Map(func(data []int32) error {
		out <- data
		return nil
	})
}
