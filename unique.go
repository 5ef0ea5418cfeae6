package gpuarray

import (
	"github.com/gpuarray/gpuarray/internal/engine"
	"github.com/gpuarray/gpuarray/internal/graph"
	"github.com/gpuarray/gpuarray/internal/routine/sorting"
)

// Unique returns a new vector of x's distinct elements, in the order of [Sort]. All NaNs count as one, and so do -0
// and +0; the first in x stands for the others.
//
// Its shape depends on the data, so it computes at once and waits to learn the count. It takes the options of [Eval].
func Unique[T Ordered](x Operand[T], opts ...Option) (*Array[T], error) {
	arrays, err := unique("Unique", nodeOf("Unique", x), opts, valuesAlone)
	if err != nil {
		return nil, err
	}
	return arrayOf[T](arrays[0]), nil
}

// UniqueCounts is [Unique], with how often each of the values occurs.
func UniqueCounts[T Ordered](x Operand[T], opts ...Option) (values *Array[T], counts *Array[int64], err error) {
	arrays, err := unique("UniqueCounts", nodeOf("UniqueCounts", x), opts, withCounts)
	if err != nil {
		return nil, nil, err
	}
	return arrayOf[T](arrays[0]), arrayOf[int64](arrays[1]), nil
}

// UniqueInverse is [Unique], with the position among the values of each of x's elements, in x's shape.
func UniqueInverse[T Ordered](x Operand[T], opts ...Option) (values *Array[T], inverse *Array[int64], err error) {
	arrays, err := unique("UniqueInverse", nodeOf("UniqueInverse", x), opts, withInverse)
	if err != nil {
		return nil, nil, err
	}
	return arrayOf[T](arrays[0]), arrayOf[int64](arrays[1]), nil
}

// A uniqueForm says what comes with the distinct values.
type uniqueForm int

const (
	valuesAlone uniqueForm = iota
	withCounts
	withInverse
)

func unique(name string, x *graph.Node, opts []Option, form uniqueForm) ([]*graph.Node, error) {
	return inSteps(name, []*graph.Node{x}, opts, func(s *steps) ([]*graph.Node, error) {
		first := []*graph.Node{sorting.Sort(name, graph.NewReshape(x, []int{x.Size()}), 0, sorting.Ascending)}
		if form == withInverse {
			first = append(first, x) // as it is now, whatever another goroutine writes
		}
		held, err := s.compute(engine.Wish{}, first...)
		if err != nil {
			return nil, err
		}
		marks, err := s.mark(sorting.RunStarts(name, held[0]))
		if err != nil {
			return nil, err
		}
		results := []*graph.Node{marks.Select(name, held[0], 0)}
		switch form {
		case withCounts:
			results = append(results, sorting.RunLengths(name, marks.Positions(name), x.Size()))
		case withInverse:
			results = append(results, sorting.Search(name, results[0], held[1], sorting.Left))
		}
		return results, nil
	})
}
