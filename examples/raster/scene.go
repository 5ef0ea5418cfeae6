package main

import (
	"errors"
	"fmt"
	"go/token"
	"image"
	"image/color"
	"math"
	"slices"
	"strings"

	ga "github.com/gpuarray/gpuarray"
	"github.com/gpuarray/gpuarray/examples/internal/imagefile"
)

// A scene is named bands of one shape, which stay on a device.
type scene struct {
	dev    *ga.Device
	shape  ga.Shape
	bands  map[string]layer
	arrays []*ga.Array[float32]
}

func newScene(dev *ga.Device) *scene { return &scene{dev: dev, bands: map[string]layer{}} }

func (s *scene) Close() error {
	var err error
	for _, a := range s.arrays {
		err = errors.Join(err, a.Close())
	}
	return err
}

// add computes a band, and keeps it.
func (s *scene) add(name string, band ga.Operand[float32]) error {
	if _, taken := s.bands[name]; taken || !token.IsIdentifier(name) {
		return fmt.Errorf("%q cannot name a band: it must be a new word of letters and digits", name)
	}
	if s.shape != nil && !slices.Equal(band.Shape(), s.shape) {
		return fmt.Errorf("band %s has %v rows and columns, but those before it have %v", name, band.Shape(), s.shape)
	}
	a, err := ga.Eval(band, s.dev)
	if err != nil {
		return err
	}
	s.shape, s.bands[name], s.arrays = a.Shape(), a.Expr(), append(s.arrays, a)
	return nil
}

// read adds the bands of "name=file", for a gray picture, or of "name,name,name=file", for its red, green and blue.
// They hold the file's own numbers, up to 255 or 65,535. A wholly transparent pixel has no data, and nor has a sample
// that equals blank.
func (s *scene) read(source string, blank float32) error {
	list, path, ok := strings.Cut(source, "=")
	names := strings.Split(list, ",")
	if !ok || len(names) != 1 && len(names) != 3 {
		return fmt.Errorf("%q is neither name=gray.png nor name,name,name=colour.png", source)
	}
	img, orientation, err := imagefile.Read(path)
	if err != nil {
		return err
	}
	data, gray := samples(img)
	if len(names) == 1 && !gray {
		return fmt.Errorf("%s is in colour, so it needs three names, as in r,g,b=%[1]s", path)
	}
	pixels, err := ga.FromSlice(s.dev, data, ga.Shape{img.Bounds().Dy(), img.Bounds().Dx(), 4})
	if err != nil {
		return err
	}
	defer pixels.Close()

	upright := imagefile.Upright(pixels.View(), orientation)
	channel := func(c int) layer { return ga.Cast[float32](upright.Slice(ga.Whole(), ga.Whole(), ga.At(c))) }
	for c, name := range names {
		absent := ga.Or(ga.Equal(channel(3), zero), ga.Equal(channel(c), ga.Const(blank)))
		if err := s.add(name, ga.Where(absent, noData, channel(c))); err != nil {
			return err
		}
	}
	return nil
}

// samples returns each pixel's red, green, blue and alpha, not premultiplied, and whether all that show are gray.
func samples(img image.Image) (data []uint16, gray bool) {
	bounds, shift := img.Bounds(), 8
	if imagefile.Has16Bits(img) {
		shift = 0
	}
	data, gray = make([]uint16, 0, 4*bounds.Dx()*bounds.Dy()), true
	for y := bounds.Min.Y; y < bounds.Max.Y; y++ {
		for x := bounds.Min.X; x < bounds.Max.X; x++ {
			var r, g, b, a uint16
			switch c := img.At(x, y).(type) {
			case color.NRGBA: // a conversion would multiply by alpha and divide again, which rounds
				r, g, b, a = uint16(c.R), uint16(c.G), uint16(c.B), uint16(c.A)
			default:
				wide := color.NRGBA64Model.Convert(c).(color.NRGBA64)
				r, g, b, a = wide.R>>shift, wide.G>>shift, wide.B>>shift, wide.A
			}
			data, gray = append(data, r, g, b, a), gray && (a == 0 || r == g && g == b)
		}
	}
	return data, gray
}

// invent adds the red and near-infrared reflectances of a landscape, with clouds over some of it.
func (s *scene) invent(rows, columns int) error {
	y, x := ga.Linspace[float32](0, 2*math.Pi, rows).Reshape(rows, 1), ga.Linspace[float32](0, 3*math.Pi, columns)
	pattern := func(k float32) layer { // from -1 to 1
		return ga.Mul(ga.Sin(ga.Add(ga.Scale(k, x), ga.Cos(ga.Scale(2, y)))), ga.Cos(ga.Add(ga.Scale(k, y), ga.Sin(x))))
	}
	band := func(stream uint64, mean, byPlants float32) layer {
		noise := ga.Scale(0.005, ga.Normal[float32](1, stream, ga.Shape{rows, columns}))
		reflectance := ga.Add(ga.Add(ga.Const(mean), ga.Scale(byPlants, pattern(1))), noise)
		return ga.Where(ga.Greater(pattern(1.7), ga.Const[float32](0.85)), noData, reflectance)
	}
	return errors.Join(s.add("red", band(0, 0.14, -0.09)), s.add("nir", band(1, 0.32, 0.2)))
}
