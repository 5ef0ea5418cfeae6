package gpuarray

import (
	"github.com/gpuarray/gpuarray/internal/engine"
	"github.com/gpuarray/gpuarray/internal/errs"
)

// A GridSpec is the threads that run a kernel. It is a small value that comes from [Grid]. A mistake travels in
// it, and the launch returns that.
type GridSpec engine.Grid

// Grid returns that many threads along each of one to three axes, rounded up to whole groups: a kernel must
// ignore the threads past the end. Neighbouring threads differ along the first axis, so memory is fastest when
// that one indexes an array's last. With a length of 0, nothing runs.
//
// Along the second and third axes there may be at most 65,535 groups.
func Grid(dims ...int) GridSpec { return GridSpec(engine.NewGrid(dims)) }

// Group sets the shape of the groups, whose threads share memory and barriers. A group has at most 1,024 threads,
// and 64 along the third axis; a device or a kernel may allow fewer.
//
// Without it, groups have the shape that an OpenCL kernel requires, or else up to 256 threads, in powers of two.
func (g GridSpec) Group(dims ...int) GridSpec { return GridSpec(engine.Grid(g).Grouped(dims)) }

// Shared gives each group of a kernel in C that many bytes of dynamic memory: its extern __shared__ array in
// CUDA, and each __local pointer among its parameters in OpenCL.
func (g GridSpec) Shared(bytes int) GridSpec { return GridSpec(engine.Grid(g).Sharing(bytes)) }

// On sets the queue. Without it, a kernel runs on the queue on which its first Tile is written.
func (g GridSpec) On(q *Queue) GridSpec {
	core, err := q.core()
	return GridSpec(engine.Grid(g).On(core).Failing(errs.In("On", err)))
}
