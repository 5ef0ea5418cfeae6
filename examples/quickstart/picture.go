package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	_ "image/jpeg"
	"image/png"
	"math"
	"os"
)

const maxPixels = 1 << 28

// A picture is opaque pixels with no padding, and the Exif orientation in which they are meant to be seen.
type picture struct {
	*image.RGBA
	orientation int
}

// load reads a file or, if the path is empty, draws something.
func load(path string) (picture, error) {
	if path == "" {
		return drawing(), nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return picture{}, err
	}
	if size, _, err := image.DecodeConfig(bytes.NewReader(data)); err == nil && size.Width*size.Height > maxPixels {
		return picture{}, fmt.Errorf("%s has %d×%d pixels, and the limit is %d", path, size.Width, size.Height, maxPixels)
	}
	src, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return picture{}, fmt.Errorf("%s cannot be read as a PNG or JPEG picture: %w", path, err)
	}
	dst := image.NewRGBA(src.Bounds())
	draw.Draw(dst, dst.Rect, image.White, image.Point{}, draw.Src) // what shows through transparency
	draw.Draw(dst, dst.Rect, src, dst.Rect.Min, draw.Over)
	return picture{dst, orientation(data)}, nil
}

// orientation returns that of a JPEG's Exif segment, or 0. Cameras record it instead of turning the pixels.
func orientation(file []byte) int {
	const (
		app1, startOfScan = 0xe1, 0xda
		orientationTag    = 0x0112
	)
	rest, _ := bytes.CutPrefix(file, []byte{0xff, 0xd8})
	for len(rest) > 4 && rest[0] == 0xff && rest[1] != startOfScan {
		end := min(max(2+int(binary.BigEndian.Uint16(rest[2:])), 4), len(rest))
		tiff, isExif := bytes.CutPrefix(rest[4:end], []byte("Exif\x00\x00"))
		if rest[1] == app1 && isExif && len(tiff) >= 8 {
			var order binary.ByteOrder = binary.BigEndian
			if tiff[0] == 'I' {
				order = binary.LittleEndian
			}
			directory := tiff[min(uint64(order.Uint32(tiff[4:])), uint64(len(tiff)-2)):]
			for i, entry := 0, directory[2:]; i < int(order.Uint16(directory)) && len(entry) >= 12; i, entry = i+1, entry[12:] {
				if value := int(order.Uint16(entry[8:])); order.Uint16(entry) == orientationTag && value <= 8 {
					return value
				}
			}
		}
		rest = rest[end:]
	}
	return 0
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

func save(path string, img image.Image) error {
	var encoded bytes.Buffer
	if err := png.Encode(&encoded, img); err != nil {
		return err
	}
	return os.WriteFile(path, encoded.Bytes(), 0o666)
}
