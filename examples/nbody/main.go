// Nbody lets a spinning cloud of stars fall together, and prints its energy, which should stay the same.
// The forces come from a kernel in Go that uses group memory and barriers; the rest is array expressions.
//
//	go run ./examples/nbody -n 100000 -steps 1000
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"

	ga "github.com/gpuarray/gpuarray"
	"github.com/gpuarray/gpuarray/examples/internal/example"
)

const timeStep = 0.02

func main() {
	n := flag.Int("n", 1000, "the number of `bodies`")
	steps := flag.Int("steps", 100, "the number of `steps`")
	flag.Parse()
	example.Main(func(dev *ga.Device, out io.Writer) error { return run(dev, out, *n, *steps) })
}

func run(dev *ga.Device, out io.Writer, n, steps int) error {
	if n < 1 || steps < 0 {
		return errors.New("-n must be at least 1, and -steps at least 0")
	}
	s, err := newSystem(dev, n)
	if err != nil {
		return err
	}
	defer s.close()

	fmt.Fprintln(out, " step    kinetic  potential      total")
	for step := 0; ; step++ {
		if step%max(steps/10, 1) == 0 || step == steps {
			kinetic, potential, err := s.energy()
			if err != nil {
				return err
			}
			fmt.Fprintf(out, "%5d %10.5f %10.5f %10.5f\n", step, kinetic, potential, kinetic+potential)
		}
		if step == steps {
			return nil
		}
		if err := s.advance(); err != nil {
			return err
		}
	}
}

// cloud returns n rows of position and mass, and n of velocity. The whole mass is 1, as is the constant of gravity.
func cloud(n int) (bodies, velocities []float32) {
	random := rand.New(rand.NewPCG(1, 2))
	coordinate := func() float32 { return float32(0.7 * random.NormFloat64()) }
	for range n {
		x, y, z := coordinate(), coordinate(), coordinate()
		bodies = append(bodies, x, y, z, (0.5+random.Float32())/float32(n))
		velocities = append(velocities, -0.3*y, 0.3*x, 0)
	}
	return bodies, velocities
}
