package engine

import "github.com/gpuarray/gpuarray/internal/interval"

// openMaps finds the scopes of one array that may clash with a window. Tiles side by side in the same rows have
// spans that all overlap, so it lists each scope by its columns as well.
type openMaps struct{ bySpan, byColumn interval.Set[*Scope] }

// A listing is a scope's entries in its openMaps.
type listing struct{ span, columns *interval.Entry[*Scope] }

// ranges returns the window's span, and its range of columns if the array is seen as rows of that length.
func (a *access) ranges() (lo, hi, left, right, row int) {
	if a.block == nil {
		return 0, -1, 0, -1, 1 // an empty window meets nothing
	}
	lo, hi = a.Span()
	row = 1
	if rank := len(a.mem.shape); rank > 0 {
		row = a.mem.shape[rank-1]
	}
	left, right = lo%row, lo%row
	for axis, n := range a.Shape {
		right += (n - 1) * (max(a.Strides[axis], -a.Strides[axis]) % row)
	}
	if right >= row {
		left, right = 0, row-1
	}
	return lo, hi, left, right, row
}

func (o *openMaps) empty() bool { return o.bySpan.Empty() }

func (o *openMaps) add(s *Scope) {
	lo, hi, left, right, _ := s.ranges()
	s.listing = listing{o.bySpan.Add(lo, hi, s), o.byColumn.Add(left, right, s)}
}

func (o *openMaps) remove(s *Scope) {
	o.bySpan.Remove(s.listing.span)
	o.byColumn.Remove(s.listing.columns)
}

// clash returns a scope that clashes with an access, or nil. It asks the list in which the window takes up less.
func (o *openMaps) clash(a access) (found *Scope) {
	lo, hi, left, right, row := a.ranges()
	set, elements := &o.bySpan, a.mem.bytes/a.mem.elem.Size()
	if float64(right-left+1)/float64(row) < float64(hi-lo+1)/float64(elements) {
		set, lo, hi = &o.byColumn, left, right
	}
	set.Visit(lo, hi, func(s *Scope) bool {
		if s.clashes(&a.footprint) {
			found = s
		}
		return found == nil
	})
	return found
}
