package npy_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"

	ga "github.com/gpuarray/gpuarray"
	"github.com/gpuarray/gpuarray/npy"
)

func exitOn(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func ExampleLoad() {
	dev, err := ga.Open()
	exitOn(err)
	defer dev.Close()
	folder, err := os.MkdirTemp("", "example")
	exitOn(err)
	defer os.RemoveAll(folder) //nolint:errcheck // it is temporary
	path := filepath.Join(folder, "x.npy")

	err = npy.Save(path, ga.Iota[float64](6).Reshape(2, 3))
	exitOn(err)
	x, err := npy.Load[float32](dev, path, npy.Convert()) // the file holds float64
	exitOn(err)
	fmt.Println(x)
	// Output:
	// [[0. 1. 2.]
	//  [3. 4. 5.]]
}

func ExampleConvert() {
	dev, err := ga.Open()
	exitOn(err)
	defer dev.Close()
	var file bytes.Buffer
	exitOn(npy.Write(&file, ga.Iota[float64](3)))

	_, err = npy.Read[float32](dev, bytes.NewReader(file.Bytes()))
	fmt.Println(errors.Is(err, npy.ErrType))
	fmt.Println(npy.Read[float32](dev, &file, npy.Convert()))
	// Output:
	// true
	// [0. 1. 2.] <nil>
}

func ExampleRead() {
	dev, err := ga.Open()
	exitOn(err)
	defer dev.Close()

	var stream bytes.Buffer
	exitOn(npy.Write(&stream, ga.Iota[int32](2)))
	exitOn(npy.Write(&stream, ga.Iota[int32](4)))
	for {
		x, err := npy.Read[int32](dev, &stream)
		if errors.Is(err, io.EOF) {
			break
		}
		exitOn(err)
		fmt.Println(x)
	}
	// Output:
	// [0 1]
	// [0 1 2 3]
}

func ExampleReadHeader() {
	dev, err := ga.Open()
	exitOn(err)
	defer dev.Close()
	r := new(bytes.Buffer)
	exitOn(npy.Write(r, ga.Eye[uint8](2, 3)))

	h, err := npy.ReadHeader(r)
	exitOn(err)
	fmt.Println(h.Type, h.Shape)
	if h.Type == "uint8" {
		x, err := npy.ReadData[uint8](dev, r, h)
		exitOn(err)
		fmt.Println(x)
	}
	// Output:
	// uint8 (2, 3)
	// [[1 0 0]
	//  [0 1 0]]
}

func ExampleSaveArchive() {
	dev, err := ga.Open()
	exitOn(err)
	defer dev.Close()
	folder, err := os.MkdirTemp("", "example")
	exitOn(err)
	defer os.RemoveAll(folder) //nolint:errcheck // it is temporary
	path := filepath.Join(folder, "model.npz")
	weights, labels := ga.Linspace[float32](0, 1, 3), ga.Iota[int64](3)

	err = npy.SaveArchive(path, npy.Deflated, npy.Named("weights", weights), npy.Named("labels", labels))
	exitOn(err)
	archive, err := npy.OpenArchive(path)
	exitOn(err)
	defer archive.Close()
	w, err := npy.ReadEntry[float32](dev, archive, "weights")
	exitOn(err)
	fmt.Println(archive.Names(), w)
	// Output: [weights labels] [0.  0.5 1. ]
}
