package engine

import "github.com/gpuarray/gpuarray/internal/layout"

// openMaps finds the scopes of one array that clash with a window.
type openMaps struct{ atlas layout.Atlas[*Scope] }

func (o *openMaps) empty() bool { return o.atlas.Empty() }

func (o *openMaps) add(s *Scope) {
	if shape := s.mem.shape; o.empty() && len(shape) > 0 {
		o.atlas.SetRow(shape[len(shape)-1])
	}
	s.listing = o.atlas.Add(s.Layout, s)
}

func (o *openMaps) remove(s *Scope) { o.atlas.Remove(s.listing) }

// clash returns a scope that clashes with an access, or nil.
func (o *openMaps) clash(a access) (found *Scope) {
	o.atlas.Visit(a.Layout, func(s *Scope) bool {
		if s.clashes(&a.footprint) {
			found = s
		}
		return found == nil
	})
	return found
}
