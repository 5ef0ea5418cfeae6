package op

import (
	"github.com/gpuarray/gpuarray/internal/dtype"
	"github.com/gpuarray/gpuarray/internal/philox"
)

// declareRandom enters the operations that draw the number at position a of the stream with seed b and ID c. "Below"
// takes a span d too. All operands but the position must be constants.
func declareRandom(all *[dtype.Count]*table) {
	declareDraw(all, "Uniform", 2, func(s philox.Stream, n uint64, _ float32) [4]float32 {
		a, b, c, d := s.Block(n)
		return [4]float32{philox.Uniform32(a), philox.Uniform32(b), philox.Uniform32(c), philox.Uniform32(d)}
	})
	declareDraw(all, "Uniform", 1, func(s philox.Stream, n uint64, _ float64) [4]float64 {
		a, b := s.Halves(n)
		return [4]float64{philox.Uniform64(a), philox.Uniform64(b)}
	})
	declareDraw(all, "Normal", 2, func(s philox.Stream, n uint64, _ float32) (v [4]float32) {
		a, b, c, d := s.Block(n)
		v[0], v[1] = philox.Normal32(a, b)
		v[2], v[3] = philox.Normal32(c, d)
		return v
	})
	declareDraw(all, "Normal", 1, func(s philox.Stream, n uint64, _ float64) (v [4]float64) {
		v[0], v[1] = philox.Normal64(s.Halves(n))
		return v
	})
	declareDraw(all, "Below", 1, func(s philox.Stream, n uint64, span uint32) [4]uint32 {
		a, b := s.Halves(n)
		return [4]uint32{philox.Below32(a, span), philox.Below32(b, span)}
	})
	declareDraw(all, "Below", 0, func(s philox.Stream, n uint64, span uint64) [4]uint64 {
		a, b := s.Halves(n)
		return [4]uint64{philox.Below64(a, b, span)}
	})
}

// declareDraw enters one way to draw, in which block n gives 2^shift numbers.
func declareDraw[T dtype.Real](all *[dtype.Count]*table, name string, shift uint, block func(s philox.Stream, n uint64, span T) [4]T) {
	t := all[dtype.Of[T]()]
	c, in := "Random"+name+"_$T(b, c, a)", []dtype.Type{dtype.Int64, dtype.Uint64, dtype.Uint64}
	if t.elem.IsInteger() {
		c, in = "Random"+name+"_$T(b, c, a, d)", append(in, t.elem)
	}
	t.add(name, c, nil, t.elem, in...).Draw = func(dst []byte, operands [][]byte) {
		d, positions := dtype.Slice[T](dst), dtype.Slice[uint64](operands[0])
		s := philox.Stream{Seed: dtype.Slice[uint64](operands[1])[0], ID: dtype.Slice[uint64](operands[2])[0]}
		var span T
		if len(operands) > 3 {
			span = dtype.Slice[T](operands[3])[0]
		}
		for i := 0; i < len(d); {
			n := positions[i] >> (shift & 3)
			numbers := block(s, n, span)
			for ; i < len(d) && positions[i]>>(shift&3) == n; i++ {
				d[i] = numbers[(positions[i]-n<<(shift&3))&3]
			}
		}
	}
}
