// Package graph holds expressions without their Go types. A Node never changes once it is built, so
// expressions share nodes freely, across goroutines too. A mistake becomes a node that carries the error,
// and every node built on it is that node.
package graph

import (
	"github.com/gpuarray/gpuarray/internal/dtype"
	"github.com/gpuarray/gpuarray/internal/errs"
	"github.com/gpuarray/gpuarray/internal/layout"
	"github.com/gpuarray/gpuarray/internal/op"
)

// A Kind says what a Node is, and so which of its fields are set.
type Kind uint8

// The kinds of Node.
const (
	Mistake Kind = iota // Err
	Window              // the elements of Store at Layout
	Const               // Value, with rank 0
	Counter             // 0, 1, 2 ... as int64
	Apply               // Func of Args, broadcast together
	Select              // Selection of Args[0]
	Reshape             // Args[0] under another shape
	Reduce              // Reduction of Args[0] over Axes
)

// A Device is where windows live. Devices are equal if they are the same one.
type Device interface{ Name() string }

// A Store is the memory of one array. Stores are equal if they are the same one.
type Store interface {
	Device() Device
	// Aligned reports whether the memory is known to start at a multiple of 16 bytes.
	Aligned() bool
}

// A Node is one step of an expression.
type Node struct {
	Kind Kind
	Type dtype.Type
	Axes layout.AxisSet

	// Every node has a Shape. Only windows have Strides and an Offset.
	layout.Layout

	Args      []*Node
	Store     Store // of a window; of any other node, that of some window below it, if there is one
	Value     dtype.Scalar
	Func      *op.Func
	Reduction *op.Reduction
	Selection *layout.Selection
	Err       error

	few [3]*Node // holds Args, unless there are more
}

// Fail returns a node that carries err, as a mistake made in the named operation.
func Fail(name string, err error) *Node { return &Node{Err: errs.In(name, err)} }

// NewConst returns a node of rank 0.
func NewConst(t dtype.Type, v dtype.Scalar) *Node { return &Node{Kind: Const, Type: t, Value: v} }

// NewIota returns 0, 1, ... n-1 as type t.
func NewIota(t dtype.Type, n int) *Node {
	shape := []int{n}
	if err := layout.Check(shape); err != nil {
		return Fail("Iota", err)
	}
	return NewCast(t, &Node{Kind: Counter, Type: dtype.Int64, Layout: layout.Layout{Shape: shape}})
}

// NewCast converts x to type t.
func NewCast(t dtype.Type, x *Node) *Node {
	if x.Err != nil || x.Type == t {
		return x
	}
	return NewApply("Cast", op.Cast(t, x.Type), x)
}

// NewApply applies f elementwise. name is the operation that a mistake is blamed on.
func NewApply(name string, f *op.Func, args ...*Node) *Node {
	var (
		shape []int
		store Store
		err   error
	)
	for _, arg := range args {
		if arg.Err != nil {
			return arg
		}
		if shape, err = layout.Common(shape, arg.Shape); err != nil {
			return Fail(name, err)
		}
		if store == nil {
			store = arg.Store
		} else if arg.Store != nil && arg.Store.Device() != store.Device() {
			return Fail(name, MixedDevices(store.Device(), arg.Store.Device()))
		}
	}
	n := &Node{Kind: Apply, Type: f.Out, Layout: layout.Layout{Shape: shape}, Store: store, Func: f}
	n.Args = append(n.few[:0], args...)
	return n
}

// MixedDevices returns the error for one computation that involves both a and b.
func MixedDevices(a, b Device) error {
	return errs.New(errs.ErrUnsupported,
		"cannot mix two devices, %s and %s: first copy to one of them with Set", a.Name(), b.Name())
}

// over returns a node of the given kind and shape whose one argument is x.
func over(x *Node, kind Kind, shape []int) *Node {
	n := &Node{Kind: kind, Type: x.Type, Layout: layout.Layout{Shape: shape}, Store: x.Store}
	n.Args = append(n.few[:0], x)
	return n
}
