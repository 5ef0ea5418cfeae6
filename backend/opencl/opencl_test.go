//go:build opencl

package opencl_test

import (
	"testing"

	"github.com/gpuarray/gpuarray/backend/opencl"
	"github.com/gpuarray/gpuarray/internal/testdev"
)

func TestConformance(t *testing.T) { testdev.Suite(opencl.OpenBest).Run(t) }
