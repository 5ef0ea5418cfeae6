// This is a user's first program, which .ci/install builds in a module of its own.
package main

import (
	"fmt"
	"log"

	ga "github.com/gpuarray/gpuarray"
)

//go:generate go tool gpuarray gen

//gpuarray:func
func payoff(s, k float32) float32 { return max(s-k, 0) }

func main() {
	dev, err := ga.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	total, err := ga.Value(ga.Sum(payoffExpr(ga.Iota[float32](10), ga.Const[float32](5))), dev)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(total)
}
