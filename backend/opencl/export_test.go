//go:build opencl

package opencl

import "github.com/gpuarray/gpuarray/backend"

// Coarsen makes a device with fine-grained SVM and the host's own memory take the paths of one without.
func Coarsen(b backend.Device) {
	d := b.(*device)
	d.info.FineSVM, d.info.Integrated = false, false
}
