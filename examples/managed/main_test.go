package main

import (
	"testing"

	"github.com/gpuarray/gpuarray/examples/internal/exampletest"
)

func TestAllSumsAreThree(t *testing.T) {
	exampletest.Says(t, run, "all 1048576 sums are 3")
	exampletest.SaysOn(t, "strict:tx2", run, "storage: Managed", "storage: MappedPinned")
}
