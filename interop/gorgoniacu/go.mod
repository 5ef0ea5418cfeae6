module github.com/gpuarray/gpuarray/interop/gorgoniacu

go 1.26.0

require (
	github.com/gpuarray/gpuarray v0.0.0-20261225162525-508277129ec6
	gorgonia.org/cu v0.9.6
)

require (
	github.com/ebitengine/purego v0.11.3 // indirect
	github.com/google/uuid v1.1.1 // indirect
	github.com/pkg/errors v0.9.1 // indirect
	github.com/x448/float16 v0.8.4 // indirect
	golang.org/x/exp v0.0.0-20261121134650-e1094eeca1b5 // indirect
	golang.org/x/sys v0.50.0 // indirect
	gonum.org/v1/gonum v0.17.0 // indirect
)

replace github.com/gpuarray/gpuarray => ../..
