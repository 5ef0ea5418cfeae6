package cpu_test

import (
	"testing"

	"github.com/gpuarray/gpuarray/backend"
	"github.com/gpuarray/gpuarray/backend/cpu"
	"github.com/gpuarray/gpuarray/internal/testdev"
)

func TestConformance(t *testing.T) {
	testdev.Suite(func() (backend.Device, error) { return cpu.Open(), nil }).Run(t)
}
