package main

import "github.com/gpuarray/gpuarray/kernel"

//go:generate go tool gpuarray gen

// tally adds each sample to one of the counts, whose bins start at low and are 1/scale wide. It ignores a sample
// that is in none.
//
// If all threads added to the counts themselves, they would queue up for them. So each group fills a histogram
// of its own, in memory that is much nearer, and adds that at the end.
//
//gpuarray:kernel
func tally(t kernel.Thread, samples kernel.In[float32], low, scale float32, counts kernel.Out[uint32]) {
	own := kernel.Shared[uint32](t, counts.Len())
	bins := float32(len(own))

	// Striding by the whole grid lets a grid of any size cover the samples. The index is an int32 because a GPU
	// takes two instructions for each sum or comparison of ints, and this loop does little else.
	n, stride := int32(samples.Len()), int32(t.GlobalSize(0))
	for i := int32(t.Global(0)); i < n; i += stride {
		if bin := (samples.At(int(i)) - low) * scale; bin >= 0 && bin < bins {
			kernel.AtomicAdd(&own[int32(bin)], 1)
		}
	}
	t.Barrier()
	for bin := t.Local(0); bin < len(own); bin += t.GroupSize(0) {
		kernel.AtomicAdd(counts.Addr(bin), own[bin])
	}
}
