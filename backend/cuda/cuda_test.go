//go:build cuda

package cuda_test

import (
	"testing"

	"github.com/gpuarray/gpuarray/backend/cuda"
	"github.com/gpuarray/gpuarray/internal/testdev"
)

func TestConformance(t *testing.T) { testdev.Suite(cuda.OpenBest).Run(t) }
