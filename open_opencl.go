//go:build !noopencl

package gpuarray

import (
	"errors"

	"github.com/gpuarray/gpuarray/backend"
	"github.com/gpuarray/gpuarray/backend/opencl"
	"github.com/gpuarray/gpuarray/internal/errs"
)

var openclBackend = gpuBackend{"opencl", bestOpenCLGPU, opencl.OpenBest, opencl.Open}

func bestOpenCLGPU() (backend.Device, error) {
	b, err := opencl.OpenBest()
	if err != nil || b.Info().GPU {
		return b, err
	}
	return nil, errors.Join(errs.New(ErrUnsupported, "OpenCL has no usable GPU: its best device is %s", b.Info().Model), b.Close())
}
