package gpuarray

import (
	"github.com/gpuarray/gpuarray/backend"
	"github.com/gpuarray/gpuarray/internal/errs"
)

// The kinds of error, for [errors.Is].
var (
	// ErrShape is shapes, strides or slices' lengths that do not fit together.
	ErrShape = errs.ErrShape
	// ErrIndex is an index out of range. An axis out of range matches both this and ErrShape.
	ErrIndex = errs.ErrIndex
	// ErrMapped is a conflict with an open map, or memory that is already lent to an array.
	ErrMapped = errs.ErrMapped
	// ErrClosed is the use of something that is closed, nil or zero.
	ErrClosed = errs.ErrClosed
	// ErrUnsupported is a missing driver, device, type or storage, an option that does not apply, operands on
	// different devices, or a request past a stated limit.
	ErrUnsupported = errs.ErrUnsupported
	// ErrOutOfMemory is an allocation that failed even after all that could be freed was.
	ErrOutOfMemory = errs.ErrOutOfMemory
	// ErrSignature is a kernel or a symbol that a module lacks, or that has other types than Go says.
	ErrSignature = errs.ErrSignature
	// ErrDeviceFailed is a failure in queued work. Every later call that does work on that device returns it.
	ErrDeviceFailed = errs.ErrDeviceFailed
)

// A DriverError is a driver call that failed, with its code and name. Use [errors.As] with a *DriverError.
type DriverError = backend.Error
