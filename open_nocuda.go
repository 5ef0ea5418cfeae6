//go:build nocuda

package gpuarray

var cudaBackend = dropped("cuda")
