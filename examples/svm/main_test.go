package main

import (
	"testing"

	"github.com/gpuarray/gpuarray/examples/internal/exampletest"
)

func TestTheSentinelComesBack(t *testing.T) {
	exampletest.Says(t, run, "the host read 0x21524110")
	exampletest.SaysOn(t, "strict:integrated", run, "storage: SVM", "zero-copy: true")
	exampletest.SaysOn(t, "strict:broken-svm", run, "storage: DeviceLocal", "did not see the sentinel", "0x21524110")
}
