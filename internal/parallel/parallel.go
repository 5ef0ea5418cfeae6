// Package parallel runs the groups of a Go kernel on all cores.
package parallel

import (
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/gpuarray/gpuarray/backend"
	"github.com/gpuarray/gpuarray/internal/errs"
)

// Run calls f for each group. If one panics, the rest are dropped, and the error matches ErrDeviceFailed.
func Run(f backend.Func, groups int, args [][]byte) error {
	r := &run{f: f, groups: groups, args: args}
	for range min(runtime.GOMAXPROCS(0), groups) - 1 {
		r.helpers.Go(r.work)
	}
	r.work()
	r.helpers.Wait()
	return r.failure
}

type run struct {
	f      backend.Func
	groups int
	args   [][]byte

	taken   atomic.Int64
	helpers sync.WaitGroup
	once    sync.Once
	failure error
}

func (r *run) work() {
	defer func() {
		if p := recover(); p != nil {
			r.taken.Store(int64(r.groups))
			r.once.Do(func() { r.failure = errs.New(errs.ErrDeviceFailed, "a kernel panicked: %v\n%s", p, debug.Stack()) })
		}
	}()
	for {
		group := int(r.taken.Add(1)) - 1
		if group >= r.groups {
			return
		}
		r.f(group, r.args)
	}
}
