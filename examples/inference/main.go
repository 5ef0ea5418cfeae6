// Inference does the work on both sides of an image classifier. It crops, resizes and normalises pictures into one
// NCHW batch, and turns logits into the likeliest classes that pass a threshold. A small model that names colours
// stands between the two.
//
//	go run ./examples/inference -size 224 -k 3 -threshold 0.1 photo.jpg scan.png
package main

import (
	"errors"
	"flag"
	"fmt"
	"image"
	"image/color"
	"io"
	"strings"

	ga "github.com/gpuarray/gpuarray"
	"github.com/gpuarray/gpuarray/examples/internal/example"
	"github.com/gpuarray/gpuarray/examples/internal/imagefile"
)

func main() {
	size := flag.Int("size", 224, "the `pixels` along each side of the model's input")
	k := flag.Int("k", 3, "the most `classes` to give for a picture")
	threshold := flag.Float64("threshold", 0.05, "the least `probability` to give")
	flag.Parse()
	example.Main(func(dev *ga.Device, out io.Writer) error {
		if flag.NArg() == 0 {
			return run(dev, out, []string{"sunset", "meadow", "sea"}, paint, *size, *k, float32(*threshold))
		}
		return run(dev, out, flag.Args(), imagefile.Read, *size, *k, float32(*threshold))
	})
}

// A loader returns the picture of a name, and its Exif orientation.
type loader func(name string) (image.Image, int, error)

func run(dev *ga.Device, out io.Writer, names []string, load loader, size, k int, threshold float32) error {
	if size < 1 || k < 1 || !(threshold >= 0 && threshold <= 1) {
		return errors.New("-size and -k must be at least 1, and -threshold from 0 to 1")
	}
	m, err := newModel(dev)
	if err != nil {
		return err
	}
	defer m.Close()
	batch, err := ga.New[float32](dev, ga.Shape{len(names), 3, size, size})
	if err != nil {
		return err
	}
	defer batch.Close()

	// The device resizes one picture while the host decodes the next.
	for i, name := range names {
		img, orientation, err := load(name)
		if err != nil {
			return err
		}
		if err := preprocess(batch.Slice(ga.At(i)), img, orientation); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	guesses, err := postprocess(m.logits(batch.View()), min(k, len(classes)), threshold)
	if err != nil {
		return err
	}

	fmt.Fprintf(out, "classified a batch of shape %v\n", batch.Shape())
	for i, name := range names {
		var said []string
		for _, g := range guesses[i] {
			said = append(said, fmt.Sprintf("%s %.0f%%", classes[g.class].name, 100*g.probability))
		}
		if said == nil {
			said = []string{"no class is likely enough"}
		}
		fmt.Fprintf(out, "%s: %s\n", name, strings.Join(said, ", "))
	}
	return nil
}

// paint is a loader of three pictures that fade from one colour to another.
func paint(name string) (image.Image, int, error) {
	const width, height = 960, 540
	ends := map[string][2][3]int{
		"sunset": {{255, 210, 60}, {230, 60, 20}},
		"meadow": {{120, 200, 90}, {20, 110, 30}},
		"sea":    {{90, 140, 240}, {30, 20, 130}},
	}[name]
	img := image.NewRGBA(image.Rect(0, 0, width, height))
	for y := range height {
		level := func(c int) uint8 { return uint8(ends[0][c] + (ends[1][c]-ends[0][c])*y/height) }
		for x := range width {
			img.SetRGBA(x, y, color.RGBA{level(0), level(1), level(2), 255})
		}
	}
	return img, 0, nil
}
