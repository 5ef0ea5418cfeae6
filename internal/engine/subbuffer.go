package engine

import (
	"errors"

	"github.com/gpuarray/gpuarray/backend"
)

// divide gives sub-buffers to one call's accesses to SubBuffer arrays. The windows of an array get them
// either all or not at all, since no command may use a buffer together with a part of it, or parts that overlap.
func (d *Device) divide(accesses []access) {
	var groups map[*Memory][]*access
	for i := range accesses {
		if a := &accesses[i]; a.block != nil && a.mem != nil && a.mem.storage == backend.SubBuffer {
			if groups == nil {
				groups = map[*Memory][]*access{}
			}
			groups[a.mem] = append(groups[a.mem], a)
		}
	}
	for _, group := range groups {
		route := viaPart
		if !d.divisible(group) || !d.makeParts(group) {
			route = viaBlock
		}
		for _, a := range group {
			if route == viaBlock {
				_ = a.dropPart() // the parent serves instead, whatever the driver says
			}
			if d.info.ParentBlocks {
				a.route = route
			}
		}
	}
}

func (d *Device) divisible(group []*access) bool {
	const most = 64 // beyond which the pairs are not worth comparing
	for i, a := range group {
		aligned := a.Offset*a.mem.elem.Size()%d.info.Alignment == 0
		switch {
		case a.bytes() == a.mem.bytes, a.mem.exposed > 0:
			return false
		case !aligned || !a.IsPacked():
			return d.undivided("a tile is not contiguous, or not aligned: Split makes tiles that are")
		case i == most:
			return d.undivided("one call has too many tiles of an array")
		}
		for _, b := range group[:i] {
			if !a.Equal(b.Layout) && a.clashes(&b.footprint) {
				return d.undivided("tiles of one call overlap")
			}
		}
	}
	return true
}

// undivided notes why a call gets no sub-buffers, and returns false.
func (d *Device) undivided(reason string) bool {
	d.fallbacks.note("a sub-buffer", "an offset into the array", reason)
	return false
}

// makeParts reports whether the driver made every sub-buffer.
func (d *Device) makeParts(group []*access) bool {
	for i, a := range group {
		for _, b := range group[:i] {
			if a.Equal(b.Layout) {
				a.part = b.part
			}
		}
		if a.part == nil {
			part, err := d.driver.(backend.Divider).Sub(a.block.buffer, a.Offset*a.mem.elem.Size(), a.bytes())
			if err != nil {
				d.fallbacks.note("a sub-buffer from the driver", "an offset into the array", err.Error())
				return false
			}
			a.part, a.ownsPart = part, true
			d.subBuffers.Add(1)
		}
	}
	return true
}

func (a *access) dropPart() (err error) {
	if a.ownsPart {
		err = a.part.Free()
	}
	a.part, a.ownsPart = nil, false
	return err
}

// undivide frees what divide made, and joins any failure to err.
func (d *Device) undivide(accesses []access, err *error) {
	for i := range accesses {
		if failure := accesses[i].dropPart(); failure != nil {
			*err = errors.Join(*err, d.check(failure))
		}
	}
}
