package faulty

import (
	ga "github.com/gpuarray/gpuarray"
	"github.com/gpuarray/gpuarray/mapping"
)

func forget(t ga.Tile[int32]) {
	t.BeginMap(mapping.ReadWrite)
}
