package simd

import "github.com/gpuarray/gpuarray/internal/dtype"

// Slack is how many elements beyond its length a spread may overwrite, and so must have in its capacity.
const Slack = vectorBytes / 4

// Spread returns the fastest function that fills an equal share of dst with each of some values.
func Spread[T float32 | float64](portable func(dst, values []T)) func(dst, values []T) {
	t := dtype.Of[T]()
	k := find("Spread", t, t)
	if k == nil {
		return portable
	}
	return func(dst, values []T) {
		k.run(dtype.Bytes(dst[:len(dst)+Slack]), dtype.Bytes(values), nil, nil, len(values), len(dst)/len(values)*t.Size())
	}
}
