//go:build nvrtc

package scan_test

import (
	"testing"

	"github.com/gpuarray/gpuarray/internal/dtype"
	rt "github.com/gpuarray/gpuarray/internal/routine/routinetest"
	"github.com/gpuarray/gpuarray/internal/routine/scan"
)

func TestScansCompileAsCUDA(t *testing.T) {
	for elem, r := range map[dtype.Type]scan.Reduction{
		dtype.Uint8: scan.Sum, dtype.Int16: scan.Prod, dtype.Int64: scan.Min, dtype.Float32: scan.Sum, dtype.Float64: scan.Max,
		dtype.Float16: scan.Min, dtype.BFloat16: scan.Sum, dtype.Complex64: scan.Sum, dtype.Complex128: scan.Prod,
	} {
		t.Run(elem.String(), func(t *testing.T) {
			t.Parallel()
			for axis := range 2 {
				rt.CompileAsCUDA(t, scan.Along("scan", r, rt.Window(elem, 1000, 1<<24), axis))
			}
		})
	}
}
