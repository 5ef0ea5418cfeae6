// Package imagefile reads and writes the examples' pictures.
package imagefile

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	_ "image/jpeg" // for image.Decode
	"image/png"
	"os"
)

const maxPixels = 1 << 28

// Read decodes a PNG or JPEG file, and returns with it the Exif orientation to give to [Upright].
func Read(path string) (image.Image, int, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, 0, err
	}
	if size, _, err := image.DecodeConfig(bytes.NewReader(data)); err == nil && size.Width*size.Height > maxPixels {
		return nil, 0, fmt.Errorf("%s has %d×%d pixels, and the limit is %d", path, size.Width, size.Height, maxPixels)
	}
	img, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, 0, fmt.Errorf("%s cannot be read as a PNG or JPEG picture: %w", path, err)
	}
	return img, orientation(data), nil
}

// Write saves a picture as a PNG file.
func Write(path string, img image.Image) error {
	var encoded bytes.Buffer
	if err := png.Encode(&encoded, img); err != nil {
		return err
	}
	return os.WriteFile(path, encoded.Bytes(), 0o666)
}

// Has16Bits reports whether a picture's samples have 16 bits, and not 8.
func Has16Bits(img image.Image) bool {
	model := img.ColorModel()
	return model == color.Gray16Model || model == color.RGBA64Model || model == color.NRGBA64Model
}
