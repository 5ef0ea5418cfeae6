package main

import (
	"testing"

	"github.com/gpuarray/gpuarray/examples/internal/exampletest"
)

func TestTheParentSeesTheTile(t *testing.T) {
	exampletest.Says(t, run, "256 KiB from byte 262144; a sub-buffer: true", "the parent holds 0xa5a5a5a5")
}
