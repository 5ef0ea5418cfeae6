module github.com/gpuarray/gpuarray

go 1.26.0

require (
	github.com/ebitengine/purego v0.11.3
	github.com/google/go-cmp v0.7.0
	golang.org/x/exp v0.0.0-20261121134650-e1094eeca1b5
	golang.org/x/sys v0.50.0
	golang.org/x/tools v0.53.0
	gonum.org/v1/gonum v0.17.0
)

require (
	github.com/x448/float16 v0.8.4
	golang.org/x/mod v0.43.0 // indirect
	golang.org/x/sync v0.25.0 // indirect
)

tool github.com/gpuarray/gpuarray/cmd/gpuarray
