// Package genv1 is what the files that "gpuarray gen" writes call. It is not for use by hand.
//
// Those files live in users' repositories, so this package keeps its API for good, and keeps understanding their C.
// Both may be added to. A translation that needs either changed will get a package of its own.
package genv1

import (
	"sync"
	"sync/atomic"

	ga "github.com/gpuarray/gpuarray"
	"github.com/gpuarray/gpuarray/internal/dtype"
	"github.com/gpuarray/gpuarray/internal/gpucode"
	"github.com/gpuarray/gpuarray/internal/op"
)

// A Code is the translation of one function.
type Code struct {
	Name     string // of the generated function, for errors
	C        string // in the words that serve both CUDA and OpenCL
	Barriers bool   // its threads must run as coroutines on the CPU

	plain     atomic.Pointer[instance] // if the function is not generic
	instances sync.Map                 // by type arguments
}

// A Type is a type argument.
type Type struct{ t dtype.Type }

// TypeOf returns T as a type argument.
func TypeOf[T ga.Element]() Type { return Type{dtype.Of[T]()} }

// An instance is a Code for particular type arguments. Go types that a device cannot tell apart share one, since
// the translator refuses whatever could.
type instance struct {
	code *gpucode.Translated
	err  error

	mu    sync.Mutex
	funcs map[int]*op.Func // by result
}

func (c *Code) instance(types []Type) *instance {
	if in := c.plain.Load(); in != nil {
		return in
	}
	key := make([]byte, len(types))
	bound := make([]dtype.Type, len(types))
	for i, t := range types {
		key[i], bound[i] = byte(t.t), t.t
	}
	known, ok := c.instances.Load(string(key))
	if !ok {
		in := &instance{funcs: map[int]*op.Func{}}
		in.code, in.err = gpucode.Bind(c.C, bound)
		known, _ = c.instances.LoadOrStore(string(key), in)
	}
	if len(types) == 0 {
		c.plain.Store(known.(*instance))
	}
	return known.(*instance)
}
