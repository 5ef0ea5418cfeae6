package profile_test

import (
	"bytes"
	"fmt"
	"log"
	"slices"

	ga "github.com/gpuarray/gpuarray"
	"github.com/gpuarray/gpuarray/profile"
)

func exitOn(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func Example() {
	dev, err := ga.Open()
	exitOn(err)
	defer dev.Close()
	x, err := ga.New[float32](dev, ga.Shape{1000})
	exitOn(err)
	y, err := ga.New[float32](dev, ga.Shape{1000})
	exitOn(err)
	var trace bytes.Buffer // or a file

	p, err := profile.Start(dev)
	exitOn(err)
	exitOn(x.CopyFrom(slices.Repeat([]float32{1}, 1000)))
	for range 10 {
		exitOn(y.Set(ga.Add(ga.Scale(2, x), y)))
	}
	report, err := p.Stop() // waits for the queued work
	exitOn(err)
	log.Print("\n", report)         // the table
	err = report.WriteTrace(&trace) // for Perfetto
	exitOn(err)

	for _, row := range report.Rows {
		fmt.Println(row.Count, row.Name, row.Bytes)
	}
	// Unordered output:
	// 1 copy to device 4000
	// 10 Mul Add float32 (1000) 120000
}
