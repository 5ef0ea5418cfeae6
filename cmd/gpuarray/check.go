package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"strings"
	"time"

	ga "github.com/gpuarray/gpuarray"
)

const maxCheckMiB = 4096

// check tries every storage of the named devices, or else of all that open.
func check(args []string, stdout, stderr io.Writer) error {
	flags := flag.NewFlagSet("gpuarray check", flag.ContinueOnError)
	flags.SetOutput(stderr)
	mebibytes := flags.Int("size", 16, "the `MiB` of each array")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if *mebibytes < 1 || *mebibytes > maxCheckMiB {
		return fmt.Errorf("-size %d is not from 1 to %d", *mebibytes, maxCheckMiB)
	}
	c := &inspector{page: page{w: stdout}, length: *mebibytes << 18}
	names := flags.Args()
	if len(names) == 0 {
		names = c.listDevices()
	}
	c.printf("Times are for a turn on %d MiB: the host writes every element, a kernel changes it, and the host reads it.\n", *mebibytes)
	for _, name := range names {
		dev, err := ga.OpenNamed(name, ga.NoDiskCache()) // the compiler is on trial too
		if err == nil {
			c.device(dev)
			continue
		}
		if named := flags.NArg() > 0; named || !errors.Is(err, ga.ErrUnsupported) {
			c.printf("\n%s: FAILED\n", name)
			c.failed = append(c.failed, name)
		} else {
			c.printf("\n%s: not checked\n", name)
		}
		c.field("problem", err.Error())
	}
	return c.verdict()
}

// An inspector prints each result as it comes, since a faulty device may hang.
type inspector struct {
	page
	length int
	passed int
	failed []string
	sawGPU bool
}

func (c *inspector) listDevices() (names []string) {
	for _, name := range backendNames {
		listed := surveyOf(name).Devices
		if len(listed) == 0 {
			c.printf("%s has no device: gpuarray info says why.\n", name)
		}
		for _, d := range listed {
			names = append(names, d.Name)
		}
	}
	return names
}

// device checks one and closes it.
func (c *inspector) device(dev *ga.Device) {
	const row = "  %-13s %-8s %9s %10s %10s %14s\n"
	c.sawGPU = c.sawGPU || dev.IsGPU()
	c.printf("\n%s\n"+row, dev, "storage", "sentinel", "zero-copy", "mapped, ms", "copied, ms", "mapped/copied")
	milliseconds := func(d time.Duration) string { return fmt.Sprintf("%.2f", d.Seconds()*1e3) }
	for _, storage := range offered(dev) {
		if r, err := tryStorage(dev, storage, c.length); err != nil {
			c.printf("  %-13s FAILED\n", storage)
			c.field("problem", err.Error())
			c.failed = append(c.failed, fmt.Sprint(storage, " on ", dev.Name()))
		} else {
			c.printf(row, storage, "ok", either(r.zeroCopy, "yes", "no"), milliseconds(r.mapped), milliseconds(r.copied),
				fmt.Sprintf("%.2f", r.mapped.Seconds()/r.copied.Seconds()))
			c.passed++
		}
	}
	if err := dev.Close(); err != nil {
		c.field("problem", err.Error())
		c.failed = append(c.failed, "closing "+dev.Name())
	}
}

func (c *inspector) verdict() error {
	if len(c.failed) > 0 {
		return errors.New("FAILED: " + strings.Join(c.failed, ", "))
	}
	c.printf("\nAll %d passed%s.\n", c.passed, either(c.sawGPU, "", ", but none was on a GPU"))
	return c.err
}
