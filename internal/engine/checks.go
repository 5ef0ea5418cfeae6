package engine

import (
	"context"

	"github.com/gpuarray/gpuarray/internal/dtype"
	"github.com/gpuarray/gpuarray/internal/errs"
	"github.com/gpuarray/gpuarray/internal/gpucode"
	"github.com/gpuarray/gpuarray/internal/graph"
	"github.com/gpuarray/gpuarray/internal/layout"
)

// startChecks makes the memory in which a GPU reports what would have been a panic in Go. It is never cleared,
// since the first report fails the device.
func (d *Device) startChecks() error {
	m := d.describe(Spec{Type: dtype.Int64, Shape: []int{len(gpucode.Report{})}})
	if err := m.allocate(plainChoice, Wish{}, d.main); err != nil {
		return err
	}
	d.pool.liveBytes -= m.bytes // it is nobody's array
	m.lease.bytes = 0
	d.faults = graph.NewWindow(m, m.elem, layout.Packed(m.shape))
	return m.zero(context.Background(), d.main)
}

// verify follows the launch of code that was written in Go. If checks are on, it lets go of the mutex to wait
// for that, and fails the device if there is a report.
func (d *Device) verify(ctx context.Context) error {
	if d.faults == nil {
		return nil
	}
	var report gpucode.Report
	accesses := []access{reach(d.faults, false)}
	err := d.hostTurn(context.WithoutCancel(ctx), accesses, func() error {
		buffer, _ := accesses[0].buffer()
		return d.unlocked(func() error { return d.lanes.copy(buffer, 0, dtype.Bytes(report[:]), toHost) })
	})
	if problem := d.programs.gpu.Explain(report); err == nil && problem != "" {
		err = d.check(errs.New(errs.ErrDeviceFailed, "%s", problem))
	}
	return err
}
