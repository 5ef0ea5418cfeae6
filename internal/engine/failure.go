package engine

import (
	"errors"

	"github.com/gpuarray/gpuarray/backend"
	"github.com/gpuarray/gpuarray/internal/errs"
)

// check passes on a driver's error. The first that fails the device is kept, and stands for all later ones.
func (d *Device) check(err error) error {
	if err == nil {
		return nil
	}
	if !errors.Is(err, errs.ErrDeviceFailed) {
		if _, driver := errors.AsType[*backend.Error](err); !driver {
			return err
		}
		if d.failure == nil {
			if cause := d.diagnose(); cause != nil {
				return d.check(cause)
			}
			return err
		}
	}
	if d.failure == nil {
		d.failure = errs.New(errs.ErrDeviceFailed, "device %s has failed: %w", d.Name(), err)
	}
	return d.failure
}

// diagnose returns the failure of queued work, if there is one, and waits for nothing. After a kernel's fault, OpenCL
// and vendors' libraries refuse unrelated calls, with codes that also stand for lesser troubles such as a full memory.
func (d *Device) diagnose() error {
	for _, q := range d.queues {
		if q.closed {
			continue
		}
		event, err := q.driver.Mark()
		if err == nil {
			_, err = event.Reached()
			event.Release()
		}
		if errors.Is(err, errs.ErrDeviceFailed) {
			return err
		}
	}
	return nil
}

// fatal turns an error after which the engine no longer knows the state of memory into a failure of the device.
// Like the functions below, it needs no mutex.
func fatal(what string, err error) error {
	if err == nil || errors.Is(err, errs.ErrDeviceFailed) {
		return err
	}
	return errs.New(errs.ErrDeviceFailed, "%s: %w", what, err)
}

func lostCopy(err error) error { return fatal("a copy could not be waited for", err) }

// unmap is fatal, since no kernel may use a buffer that is still mapped.
func unmap(buffer backend.HostBuffer, mapped []byte) error {
	return fatal("a map could not be ended", buffer.Unmap(mapped))
}
