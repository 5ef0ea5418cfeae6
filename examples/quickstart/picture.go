package main

import (
	"image"
	"image/color"
	"image/draw"
	"math"

	"github.com/gpuarray/gpuarray/examples/internal/imagefile"
)

// A picture is opaque pixels, and the Exif orientation in which they are meant to be seen.
type picture struct {
	*image.RGBA
	orientation int
}

// load reads a file or, if the path is empty, draws something.
func load(path string) (picture, error) {
	if path == "" {
		return drawing(), nil
	}
	src, orientation, err := imagefile.Read(path)
	if err != nil {
		return picture{}, err
	}
	dst := image.NewRGBA(src.Bounds())
	draw.Draw(dst, dst.Rect, image.White, image.Point{}, draw.Src) // which shows through what is transparent
	draw.Draw(dst, dst.Rect, src, dst.Rect.Min, draw.Over)
	return picture{dst, orientation}, nil
}

// drawing returns a flower on a chequered cloth.
func drawing() picture {
	const width, height = 1920, 1080
	dst := image.NewRGBA(image.Rect(0, 0, width, height))
	for y := range height {
		for x := range width {
			dx, dy := float64(x-width/2), float64(y-height/2)
			shade := uint8(40 + 50*((x/120+y/120)%2))
			c := color.RGBA{shade, shade, shade + 40, 255}
			if radius := math.Hypot(dx, dy); radius < 110 {
				c = color.RGBA{110, 60, 20, 255}
			} else if radius < 330+150*math.Cos(9*math.Atan2(dy, dx)) {
				c = color.RGBA{250, 210, 60, 255}
			}
			dst.SetRGBA(x, y, c)
		}
	}
	return picture{RGBA: dst}
}
