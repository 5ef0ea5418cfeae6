//go:build !race && !purego

package op

import (
	"golang.org/x/sys/cpu"

	"github.com/gpuarray/gpuarray/internal/dtype"
)

// Each of these computes len(dst) bytes, a positive multiple of vectorStep.
func addFloat32(dst, a, b []byte)
func subFloat32(dst, a, b []byte)
func mulFloat32(dst, a, b []byte)
func divFloat32(dst, a, b []byte)
func addFloat64(dst, a, b []byte)
func subFloat64(dst, a, b []byte)
func mulFloat64(dst, a, b []byte)
func divFloat64(dst, a, b []byte)
func widenFloat16(dst, a []byte)
func widenBFloat16(dst, a []byte)

const vectorStep = 64

// vectorize gives float arithmetic AVX instructions, which round exactly as the plain loops do. The race
// detector cannot see into assembly, so under it, as with the tag purego, the plain loops do everything.
func vectorize(t *table) {
	if !cpu.X86.HasAVX {
		return
	}
	for name, vector := range map[dtype.Type]map[string]func(dst, a, b []byte){
		dtype.Float32: {"Add": addFloat32, "Sub": subFloat32, "Mul": mulFloat32, "Div": divFloat32},
		dtype.Float64: {"Add": addFloat64, "Sub": subFloat64, "Mul": mulFloat64, "Div": divFloat64},
	}[t.elem] {
		plain := t.funcs[name].Loop
		t.funcs[name].Loop = func(dst, a, b, _ []byte) {
			n := len(dst) &^ (vectorStep - 1)
			if n > 0 {
				vector(dst[:n], a[:n], b[:n])
			}
			if n < len(dst) {
				plain(dst[n:], a[n:], b[n:], nil)
			}
		}
	}
}

// vectorizeWidening does the same for the cast of a half to float32. Every processor with AVX2 has F16C.
func vectorizeWidening(t *table) {
	if !cpu.X86.HasAVX2 {
		return
	}
	vector, plain := widenFloat16, t.casts[dtype.Float32].Loop
	if t.elem == dtype.BFloat16 {
		vector = widenBFloat16
	}
	t.casts[dtype.Float32].Loop = func(dst, a, _, _ []byte) {
		n := len(dst) &^ (vectorStep - 1)
		if n > 0 {
			vector(dst[:n], a[:n/2])
		}
		if n < len(dst) {
			plain(dst[n:], a[n/2:], nil, nil)
		}
	}
}
