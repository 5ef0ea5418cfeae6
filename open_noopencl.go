//go:build noopencl

package gpuarray

var openclBackend = dropped("opencl")
