//go:build !noopencl

package gpuarray

import "github.com/gpuarray/gpuarray/backend/opencl"

var openclBackend = gpuBackend{"opencl", opencl.OpenBestGPU, opencl.OpenBest, opencl.Open}
