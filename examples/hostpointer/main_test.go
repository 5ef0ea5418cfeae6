package main

import (
	"testing"

	"github.com/gpuarray/gpuarray/examples/internal/exampletest"
)

func TestBothWaysAddUp(t *testing.T) {
	exampletest.Says(t, run, "storage: HostPointer", "all 4194304 elements are 20")
	exampletest.SaysOn(t, "strict:discrete", run, "zero-copy: false")
	exampletest.SaysOn(t, "strict:tx2", run, "storage: DeviceLocal", "all 4194304 elements are 20")
}
