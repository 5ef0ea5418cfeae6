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
	"github.com/gpuarray/gpuarray/internal/survey"
)

const deviceVariable = "GPUARRAY_DEVICE"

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
	name := os.Getenv(deviceVariable)
	if name == "" {
		b, config := best(cudaBackend, openclBackend)
		return open("Open", b, config, opts)
	}
	b, err := named(name)
	if err != nil {
		return nil, errs.In("Open", fmt.Errorf("%s is set: %w", deviceVariable, err))
	}
	return open("Open", b, engine.Config{Why: deviceVariable + " names it"}, opts)
}

func best(backends ...gpuBackend) (backend.Device, engine.Config) {
	var passed []string
	because := func(why string) engine.Config {
		return engine.Config{Why: strings.Join(append(passed, why), "; "), PassedOver: strings.Join(passed, "; ")}
	}
	for _, g := range backends {
		b, err := g.bestGPU()
		if err == nil {
			return b, because("it is the best GPU that " + g.name + " has")
		}
		passed = append(passed, "not "+g.name+": "+err.Error())
	}
	return cpu.Open(), because("the CPU is left")
}

// OpenNamed opens one device, and never falls back to another. The names are "cuda", "opencl", "cpu" and
// "strict". "cuda:1" and "opencl:1" choose by number; without one, a name means that backend's best device,
// a GPU before a CPU. "strict:tx2" and the like choose one of package strict's poses.
//
// If the device or its driver is missing, the error matches [ErrUnsupported] and says which. The command
// "gpuarray info" says what to install.
func OpenNamed(name string, opts ...DeviceOption) (*Device, error) {
	b, err := named(name)
	if err != nil {
		return nil, errs.In("OpenNamed", err)
	}
	return open("OpenNamed", b, engine.Config{Why: "it was asked for by name"}, opts)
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
	if err != nil && isGPU {
		err = fmt.Errorf("%w%s", err, survey.Hint)
	}
	if err != nil {
		return nil, fmt.Errorf("device %q: %w", name, err)
	}
	return b, nil
}

// OpenBackend makes a Device of a backend's own. The Device takes it over, and closes it, even on failure.
func OpenBackend(b backend.Device, opts ...DeviceOption) (*Device, error) {
	if errs.IsNil(b) {
		return nil, errs.In("OpenBackend", errs.Zero("backend"))
	}
	return open("OpenBackend", b, engine.Config{Why: "the program supplied it"}, opts)
}

func open(op string, b backend.Device, config engine.Config, opts []DeviceOption) (*Device, error) {
	for _, o := range opts {
		var err error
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
