// Package clean keeps a copy.
package clean

import (
	"slices"

	ga "github.com/gpuarray/gpuarray"
)

func keep(t ga.Tile[int32]) (kept []int32, err error) {
	err = t.Map(func(data []int32) error {
		kept = slices.Clone(data)
		return nil
	})
	return kept, err
}
