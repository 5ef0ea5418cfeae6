package gpuarray_test

import (
	"log"
	"log/slog"
	"os"

	ga "github.com/gpuarray/gpuarray"
)

func ExampleLogger() {
	timeless := func(_ []string, a slog.Attr) slog.Attr {
		if a.Key == slog.TimeKey {
			return slog.Attr{}
		}
		return a
	}
	logger := slog.New(slog.NewTextHandler(os.Stdout, &slog.HandlerOptions{ReplaceAttr: timeless}))
	dev, err := ga.OpenNamed("cpu", ga.Logger(logger))
	exitOn(err)
	defer dev.Close()

	for range 3 {
		if _, err := ga.New[float32](dev, ga.Shape{8}, ga.Managed); err != nil {
			log.Print(err)
		}
	}
	// Output:
	// level=WARN msg="gpuarray: fallback" device=cpu wanted=Managed instead=DeviceLocal reason="Managed was asked for; the device offers no such storage"
}
