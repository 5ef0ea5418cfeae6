//go:build nocuda || noopencl

package gpuarray

import (
	"github.com/gpuarray/gpuarray/backend"
	"github.com/gpuarray/gpuarray/internal/errs"
)

// dropped stands in for a backend that a build tag left out.
func dropped(name string) gpuBackend {
	refuse := func() (backend.Device, error) {
		return nil, errs.New(ErrUnsupported, "this program was built with the tag no%s", name)
	}
	return gpuBackend{name, refuse, refuse, func(int) (backend.Device, error) { return refuse() }}
}
