package stdimage_test

import (
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"log"

	ga "github.com/gpuarray/gpuarray"
	"github.com/gpuarray/gpuarray/interop/stdimage"
)

func exitOn(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func Example() {
	dev, err := ga.Open()
	exitOn(err)
	defer dev.Close()
	photo := image.NewRGBA(image.Rect(0, 0, 640, 480))
	photo.Set(0, 0, color.RGBA{R: 255, G: 64, A: 255})

	x, err := stdimage.From[float32](dev, photo, stdimage.RGB)
	exitOn(err)
	brighter, err := stdimage.To[*image.NRGBA](ga.Sqrt(x))
	exitOn(err)
	fmt.Println(x.Shape(), brighter.At(0, 0))
	// Output: (480, 640, 3) {255 128 0 255}
}

func ExampleWrap() {
	dev, err := ga.Open()
	exitOn(err)
	defer dev.Close()
	img := image.NewGray(image.Rect(0, 0, 3, 2))

	x, err := stdimage.Wrap(dev, img.SubImage(image.Rect(1, 0, 3, 2)))
	exitOn(err)
	exitOn(x.Set(ga.BitNot(x)))
	exitOn(x.Close()) // img is ours again
	fmt.Printf("%d\n", img.Pix)
	// Output: [0 255 255 0 255 255]
}

func ExampleMap() {
	dev, err := ga.Open()
	exitOn(err)
	defer dev.Close()
	x, err := ga.New[uint8](dev, ga.Shape{2, 3}, ga.HostVisible)
	exitOn(err)

	exitOn(stdimage.Map(x.Tile(), func(img *image.Gray) error {
		draw.Draw(img, image.Rect(0, 0, 2, 1), image.White, image.Point{}, draw.Src)
		return nil
	}))
	fmt.Println(x)
	// Output:
	// [[255 255   0]
	//  [  0   0   0]]
}
