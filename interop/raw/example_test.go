//go:build opencl && linux

package raw_test

import (
	"fmt"
	"log"

	"github.com/ebitengine/purego"

	ga "github.com/gpuarray/gpuarray"
	"github.com/gpuarray/gpuarray/interop/raw"
)

// These stand for any binding of OpenCL.
var (
	clCreateBuffer      func(context uintptr, flags uint64, size int, host *float32, status *int32) uintptr
	clEnqueueCopyBuffer func(queue, src, dst uintptr, from, to, size int, waits uint32, list, event *uintptr) int32
	clReleaseMemObject  func(object uintptr) int32
)

func openWithBinding() *ga.Device {
	dev, err := ga.OpenNamed("opencl")
	if err != nil {
		log.Fatal(err)
	}
	lib, err := purego.Dlopen("libOpenCL.so.1", purego.RTLD_NOW)
	if err != nil {
		log.Fatal(err)
	}
	purego.RegisterLibFunc(&clCreateBuffer, lib, "clCreateBuffer")
	purego.RegisterLibFunc(&clEnqueueCopyBuffer, lib, "clEnqueueCopyBuffer")
	purego.RegisterLibFunc(&clReleaseMemObject, lib, "clReleaseMemObject")
	return dev
}

func status(code int32) error {
	if code != 0 {
		return fmt.Errorf("OpenCL gave %d", code)
	}
	return nil
}

func ExampleWithOpenCL() {
	dev := openWithBinding()
	defer dev.Close()
	x, _ := ga.FromSlice(dev, []float32{1, 2, 3}, ga.Shape{3}, ga.DeviceLocal)
	y, _ := ga.New[float32](dev, ga.Shape{5}, ga.DeviceLocal)

	windows := []raw.Window{raw.Read(x.View()), raw.Write(y.Slice(ga.From(2)))}
	err := raw.WithOpenCL(dev, windows, func(h raw.Handles) error {
		src, dst := h.Memory[0], h.Memory[1]
		return status(clEnqueueCopyBuffer(h.Queue, src.Object, dst.Object, src.Offset, dst.Offset, 3*4, 0, nil, nil))
	})
	fmt.Println(err)
	fmt.Println(ga.ToSlice(y)) // waits for that copy
	// Output:
	// <nil>
	// [0 0 1 2 3] <nil>
}

func ExampleAdoptOpenCL() {
	dev := openWithBinding()
	defer dev.Close()
	var object uintptr
	fmt.Println(raw.WithOpenCL(dev, nil, func(h raw.Handles) error {
		var code int32
		object = clCreateBuffer(h.Context, 0, 6*4, nil, &code)
		return status(code)
	}))

	x, err := raw.AdoptOpenCL[float32](dev, object, ga.Shape{2, 3})
	fmt.Println(err)
	fmt.Println(x.Slice(ga.At(1)).CopyFrom([]float32{1, 2, 3}))
	fmt.Println(x.Close(), status(clReleaseMemObject(object)))
	// Output:
	// <nil>
	// <nil>
	// <nil>
	// <nil> <nil>
}
