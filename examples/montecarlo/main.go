// Montecarlo prices a European option by simulation, and compares that with the closed form. To price one that has
// no closed form, change the payoff.
//
//	go run ./examples/montecarlo -put -strike 110 -years 0.5 -paths 1000000000
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"time"

	ga "github.com/gpuarray/gpuarray"
	"github.com/gpuarray/gpuarray/examples/internal/example"
)

func main() {
	var o option
	flag.Float64Var(&o.spot, "spot", 100, "the stock's `price` today")
	flag.Float64Var(&o.strike, "strike", 100, "the `price` at which the option buys or sells it")
	flag.Float64Var(&o.rate, "rate", 0.05, "the yearly interest, as a `fraction`")
	flag.Float64Var(&o.volatility, "volatility", 0.2, "the yearly volatility, as a `fraction`")
	flag.Float64Var(&o.years, "years", 1, "the `years` until the option expires")
	flag.BoolVar(&o.put, "put", false, "price a put, not a call")
	paths := flag.Int("paths", 10_000_000, "the `number` of paths")
	seed := flag.Uint64("seed", 1, "the `number` that chooses the paths")
	flag.Parse()
	example.Main(func(dev *ga.Device, out io.Writer) error { return run(dev, out, o, *seed, *paths) })
}

func run(dev *ga.Device, out io.Writer, o option, seed uint64, paths int) error {
	if paths < 2 {
		return errors.New("-paths must be at least 2")
	}
	if err := o.check(); err != nil {
		return err
	}
	start := time.Now()
	e, err := o.simulate(dev, seed, paths)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "simulated:   %.4f ± %.4f, from %d paths in %v\n", e.price, e.standardError, paths, time.Since(start).Round(time.Millisecond))
	exact := o.closedForm()
	fmt.Fprintf(out, "closed form: %.4f\n", exact)
	if e.standardError == 0 {
		fmt.Fprintln(out, "every path paid the same, so the error is unknown: try more paths")
	} else {
		fmt.Fprintf(out, "they differ by %.2f standard errors\n", math.Abs(e.price-exact)/e.standardError)
	}
	return nil
}
