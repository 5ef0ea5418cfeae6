package main

import (
	"strings"
	"testing"

	ga "github.com/gpuarray/gpuarray"
	"github.com/gpuarray/gpuarray/backend"
	"github.com/gpuarray/gpuarray/backend/strict"
	"github.com/gpuarray/gpuarray/internal/testdev"
	"github.com/gpuarray/gpuarray/internal/whole"
)

func TestCheckPassesSoundDevices(t *testing.T) {
	out := runTool(t, 0, nil, append([]string{"check", "-size", "1"}, testdev.Names()...)...)
	says(t, out, "DeviceLocal ok", "SubBuffer ok", "HostPointer ok", "SVM ok", "MappedPinned ok", "Managed ok", "passed")
}

func TestCheckExitsWithAnErrorOnAWrongResult(t *testing.T) {
	says(t, runTool(t, 1, nil, "check", "-size", "1", "strict:broken-svm"), "HostPointer ok", "sentinel", "FAILED: SVM on strict:broken-svm")
}

// A faulty device spoils one kind of work.
type faulty struct {
	whole.Device
	fault string
}

type faultyQueue struct {
	backend.Queue
	fault    string
	launches int
}

func (f faulty) NewQueue() (backend.Queue, error) {
	q, err := f.Device.NewQueue()
	return &faultyQueue{Queue: q, fault: f.fault}, err
}

func (q *faultyQueue) Write(dst backend.Buffer, offset int, src []byte) error {
	if q.fault == "flips a bit" {
		src = append([]byte(nil), src...)
		src[len(src)-1] ^= 1
	}
	if q.fault == "writes a word early" && offset > 0 {
		if err := q.Queue.Write(dst, offset-4, src[:4]); err != nil {
			return err
		}
	}
	return q.Queue.Write(dst, offset, src)
}

func (q *faultyQueue) Launch(k backend.Kernel, grid backend.Grid, args []backend.Arg) error {
	if q.launches++; q.fault == "drops a late kernel" && q.launches == 14 {
		return nil
	}
	return q.Queue.Launch(k, grid, args)
}

func TestCheckNoticesEachFault(t *testing.T) {
	for _, fault := range []string{"flips a bit", "writes a word early", "drops a late kernel"} {
		driver, err := strict.Open(strict.Discrete)
		if err != nil {
			t.Fatal(err)
		}
		dev, err := ga.OpenBackend(faulty{driver.(whole.Device), fault})
		if err != nil {
			t.Fatal(err)
		}
		var out strings.Builder
		c := inspector{page: page{w: &out}, length: 4096}
		if c.device(dev); c.verdict() == nil {
			t.Errorf("a device that %s passed", fault)
		}
		says(t, out.String(), "DeviceLocal FAILED", "and should be")
	}
}
