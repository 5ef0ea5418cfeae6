// Raster is a raster calculator. It evaluates a formula over bands, prints a histogram of the result, and draws it
// as a PNG that is transparent where there is no data.
//
//	go run ./examples/raster -band red=B04.png -band nir=B08.png -nodata 0 -formula '(nir-red) / (nir+red)'
//	go run ./examples/raster -band r,g,b=photo.jpg -formula 'where(g > r && g > b, g, nodata)'
//	go run ./examples/raster -formula -
//
// The last reads one formula from each line of its input, while the bands stay on the device.
//
// A formula has Go's arithmetic, comparisons and logic, in which true is 1 and false is 0; the constants pi and
// nodata; and the functions that -help lists. Whatever is computed from no data is no data, except by missing(x),
// and by the side that where(condition, a, b) does not choose.
package main

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"strings"

	ga "github.com/gpuarray/gpuarray"
	"github.com/gpuarray/gpuarray/examples/internal/example"
	"github.com/gpuarray/gpuarray/examples/internal/imagefile"
)

const vegetationIndex = "(nir - red) / (nir + red)"

type settings struct {
	sources []string
	blank   float64
	formula string
	bins    int
	picture string
}

func main() {
	var set settings
	flag.Func("band", "`name=file` for a gray PNG or JPEG, or r,g,b=file for one in colour; may be repeated (default: a made-up red and nir)",
		func(source string) error {
			set.sources = append(set.sources, source)
			return nil
		})
	flag.Float64Var(&set.blank, "nodata", math.NaN(), "the `value` that stands for no data in the files")
	flag.StringVar(&set.formula, "formula", vegetationIndex, "the `formula`, or - to type several; it may call "+names(functions))
	flag.IntVar(&set.bins, "bins", 16, "the `number` of bins in the histogram")
	flag.StringVar(&set.picture, "out", "raster.png", "the PNG `file` to write")
	flag.Parse()
	example.Main(func(dev *ga.Device, out io.Writer) error {
		if flag.NArg() > 0 {
			return fmt.Errorf("unexpected argument %q: use -band for a file, and -formula with quotes", flag.Arg(0))
		}
		return run(dev, os.Stdin, out, set)
	})
}

func run(dev *ga.Device, in io.Reader, out io.Writer, set settings) error {
	if set.bins < 1 {
		return errors.New("-bins must be at least 1")
	}
	s := newScene(dev)
	defer s.Close()
	if len(set.sources) == 0 {
		if err := s.invent(800, 1200); err != nil {
			return err
		}
	}
	for _, source := range set.sources {
		if err := s.read(source, float32(set.blank)); err != nil {
			return err
		}
	}
	fmt.Fprintf(out, "bands of %d×%d pixels: %s\n", s.shape[1], s.shape[0], names(s.bands))

	answer := func(formula string) error {
		result, err := s.calculate(formula, set.bins)
		if err != nil {
			return err
		}
		result.print(out)
		if err := imagefile.Write(set.picture, result.picture); err != nil {
			return err
		}
		fmt.Fprintf(out, "wrote %s, of %s\n", set.picture, formula)
		return nil
	}
	if set.formula != "-" {
		return answer(set.formula)
	}
	lines := bufio.NewScanner(in)
	for fmt.Fprintf(out, "> "); lines.Scan(); fmt.Fprintf(out, "> ") {
		if formula := strings.TrimSpace(lines.Text()); formula != "" {
			if err := answer(formula); err != nil {
				fmt.Fprintln(out, err)
			}
		}
	}
	fmt.Fprintln(out)
	return lines.Err()
}
