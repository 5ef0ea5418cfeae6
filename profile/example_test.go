package profile_test

import (
	"bytes"
	"fmt"
	"log"
	"slices"

	ga "github.com/gpuarray/gpuarray"
	"github.com/gpuarray/gpuarray/profile"
)

func Example() {
	dev, err := ga.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	x, _ := ga.New[float32](dev, ga.Shape{1000})
	y, _ := ga.New[float32](dev, ga.Shape{1000})

	p, err := profile.Start(dev)
	fmt.Println(err)
	_ = x.CopyFrom(slices.Repeat([]float32{1}, 1000))
	for range 10 {
		_ = y.Set(ga.Add(ga.Scale(2, x), y))
	}
	report, err := p.Stop()
	fmt.Println(err)

	var table, trace bytes.Buffer // or os.Stdout, and a file
	fmt.Fprintln(&table, report)
	fmt.Println(report.WriteTrace(&trace))
	for _, row := range report.Rows {
		fmt.Println(row.Count, row.Name, row.Bytes)
	}
	// Unordered output:
	// <nil>
	// <nil>
	// <nil>
	// 1 copy to device 4000
	// 10 Mul Add float32 (1000) 120000
}
