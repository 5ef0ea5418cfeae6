package gpuarray

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/gpuarray/gpuarray/backend"
	"github.com/gpuarray/gpuarray/backend/cpu"
	"github.com/gpuarray/gpuarray/backend/strict"
	"github.com/gpuarray/gpuarray/internal/engine"
	"github.com/gpuarray/gpuarray/internal/errs"
)

const deviceVariable = "GPUARRAY_DEVICE"

// A DeviceOption adjusts a device as it is opened.
type DeviceOption interface {
	configure(*engine.Config) error
}

type deviceOption func(*engine.Config) error

func (o deviceOption) configure(c *engine.Config) error { return o(c) }

// MemoryLimit caps the bytes that the device's arrays, temporaries and pool take, in the device's memory and
// in the host's alike. Without it they may take all of a GPU's memory, and three quarters of the host's.
func MemoryLimit(bytes int) DeviceOption {
	return deviceOption(func(c *engine.Config) error {
		c.MemoryLimit = bytes
		return checkLimit("MemoryLimit", bytes)
	})
}

// StagingLimit caps the page-locked host memory through which copies go. The default is 256 MiB.
func StagingLimit(bytes int) DeviceOption {
	return deviceOption(func(c *engine.Config) error {
		c.StagingLimit = bytes
		return checkLimit("StagingLimit", bytes)
	})
}

// Checks makes a GPU report what would panic in a kernel or function that is written in Go, such as a bad index,
// as the CPU always does. The launch then waits for the kernel, and the error names the Go file and line.
// It is for tests and debugging: without it, those mistakes are undefined.
func Checks() DeviceOption {
	return deviceOption(func(c *engine.Config) error {
		c.Checks = true
		return nil
	})
}

// NoVendorLibraries makes a device use the library's own kernels for matrix products and Fourier transforms, even
// where cuBLAS, CLBlast or cuFFT is installed.
func NoVendorLibraries() DeviceOption {
	return deviceOption(func(c *engine.Config) error {
		c.NoLibraries = true
		return nil
	})
}

func checkLimit(name string, bytes int) error {
	if bytes < 1 {
		return errs.New(ErrUnsupported, "%s(%d) is not a positive number of bytes", name, bytes)
	}
	return nil
}

// A gpuBackend is how to open the devices of a backend that a build tag may drop.
type gpuBackend struct {
	name          string
	bestGPU, best func() (backend.Device, error)
	numbered      func(int) (backend.Device, error)
}

// Open opens the best GPU: through CUDA if there is NVIDIA's driver and NVRTC, else through OpenCL. With no GPU
// it opens the CPU. [Device.Why] says what was missing.
//
// If the environment variable GPUARRAY_DEVICE is set, Open is [OpenNamed] of its value.
func Open(opts ...DeviceOption) (*Device, error) {
	if name := os.Getenv(deviceVariable); name != "" {
		return open("Open", opts, func() (backend.Device, string, error) {
			b, err := named(name)
			if err != nil {
				err = fmt.Errorf("%s is set: %w", deviceVariable, err)
			}
			return b, deviceVariable + " names it", err
		})
	}
	return open("Open", opts, func() (backend.Device, string, error) {
		b, why := best(cudaBackend, openclBackend)
		return b, why, nil
	})
}

func best(backends ...gpuBackend) (backend.Device, string) {
	var passed []string
	for _, g := range backends {
		b, err := g.bestGPU()
		if err == nil {
			return b, strings.Join(append(passed, "it is the best GPU that "+g.name+" has"), "; ")
		}
		passed = append(passed, "not "+g.name+": "+err.Error())
	}
	return cpu.Open(), strings.Join(append(passed, "the CPU is left"), "; ")
}

// OpenNamed opens one device, and never falls back to another. The names are "cuda", "opencl", "cpu" and
// "strict". "cuda:1" and "opencl:1" choose by number; without one, a name means that backend's best device,
// a GPU before a CPU. "strict:tx2" and the like choose one of package strict's poses.
//
// If the device or its driver is missing, the error matches [ErrUnsupported] and says what to install.
func OpenNamed(name string, opts ...DeviceOption) (*Device, error) {
	return open("OpenNamed", opts, func() (backend.Device, string, error) {
		b, err := named(name)
		return b, "it was asked for by name", err
	})
}

func named(name string) (b backend.Device, err error) {
	kind, which, qualified := strings.Cut(name, ":")
	number, notNumber := strconv.Atoi(which)
	g, isGPU := map[string]gpuBackend{"cuda": cudaBackend, "opencl": openclBackend}[kind]
	switch {
	case name == "cpu" || name == "cpu:0":
		b = cpu.Open()
	case kind == "strict":
		b, err = strict.Open(cmp.Or(strict.Pose(which), strict.Discrete))
	case isGPU && !qualified:
		b, err = g.best()
	case isGPU && notNumber == nil:
		b, err = g.numbered(number)
	default:
		err = errs.New(ErrUnsupported, "the names are cuda, cuda:N, opencl, opencl:N, cpu and strict")
	}
	if err != nil {
		return nil, fmt.Errorf("device %q: %w", name, err)
	}
	return b, nil
}

// OpenBackend makes a Device of a backend's own. The Device takes it over, and closes it, even on failure.
func OpenBackend(b backend.Device, opts ...DeviceOption) (*Device, error) {
	if b == nil {
		return nil, errs.In("OpenBackend", errs.Zero("backend"))
	}
	return open("OpenBackend", opts, func() (backend.Device, string, error) { return b, "the program supplied it", nil })
}

func open(op string, opts []DeviceOption, find func() (b backend.Device, why string, err error)) (*Device, error) {
	b, why, err := find()
	if err != nil {
		return nil, errs.In(op, err)
	}
	config := engine.Config{Why: why}
	for _, o := range opts {
		if o == nil {
			err = errs.Zero("option")
		} else {
			err = o.configure(&config)
		}
		if err != nil {
			return nil, errs.In(op, errors.Join(err, b.Close()))
		}
	}
	d, err := engine.Open(b, config)
	return (*Device)(d), errs.In(op, err)
}
