// Stream has the host fill one tile while the device works on another, and prints when each did what.
// It asks for no overlap: a map waits only for the work on its own tile, and that is enough.
package main

import (
	"fmt"
	"io"
	"time"

	ga "github.com/gpuarray/gpuarray"
	"github.com/gpuarray/gpuarray/examples/internal/example"
)

func main() { example.Main(run) }

func run(dev *ga.Device, out io.Writer) error {
	p, err := newPipeline(dev, 1<<21)
	if err != nil {
		return err
	}
	defer p.close()
	if err := example.Describe(out, p.in.Tile()); err != nil {
		return err
	}
	times, err := p.stream()
	if err != nil {
		return err
	}

	ms := func(d time.Duration) float64 { return d.Seconds() * 1e3 }
	fmt.Fprintln(out, "chunk   host fills, ms     device works, ms")
	for i, t := range times {
		fmt.Fprintf(out, "%5d %7.1f to %7.1f   %7.1f to %7.1f\n", i, ms(t.fillFrom), ms(t.fillTo), ms(t.workFrom), ms(t.workTo))
	}
	fmt.Fprintf(out, "alone, a fill takes %.1f ms and the work %.1f ms; the stream took %.2f times its slowest stage\n",
		ms(p.fillTime), ms(p.workTime), p.ratio(times))
	return p.verify()
}
