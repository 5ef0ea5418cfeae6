//go:build !nocuda

package gpuarray

import "github.com/gpuarray/gpuarray/backend/cuda"

var cudaBackend = gpuBackend{"cuda", cuda.OpenBest, cuda.OpenBest, cuda.Open}
