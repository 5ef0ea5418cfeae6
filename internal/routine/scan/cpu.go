package scan

import (
	"slices"

	"github.com/gpuarray/gpuarray/backend"
	"github.com/gpuarray/gpuarray/internal/dtype"
	"github.com/gpuarray/gpuarray/internal/op"
	"github.com/gpuarray/gpuarray/internal/plan"
	"github.com/gpuarray/gpuarray/internal/routine"
)

const (
	// cpuTile is the most elements of a row, or columns, that are taken at once.
	cpuTile = 1024
	// groupWork is about how many elements make a group: enough to hide the cost of handing it out.
	groupWork = 1 << 16
)

func (p pass) onCPU() plan.Stage {
	var groups int
	if p.inner == 1 {
		p.stage.Go, groups = rowKernels[p.Type](&p)
	} else {
		p.stage.Go, groups = p.columns()
	}
	p.stage.Grid = backend.Line(groups, 1)
	return p.stage
}

// memory returns a buffer from its first element on, or nil if the pass has none of that name.
func (p *pass) memory(args [][]byte, name string) []byte {
	for i, b := range slices.Concat(p.stage.Reads, p.stage.Writes) {
		if b.Name == name {
			all, first := routine.Memory[byte](args, i)
			return all[first*b.Type.Size():]
		}
	}
	return nil
}

// converter returns what copies elements, and converts them if the types differ.
func converter(to, from dtype.Type) func(dst, src []byte) {
	if to == from {
		return func(dst, src []byte) { copy(dst, src) }
	}
	cast := op.Cast(to, from).Loop
	return func(dst, src []byte) { cast(dst[:len(src)/from.Size()*to.Size()], src, nil, nil) }
}

// columns returns a kernel that walks down many columns at a time. A task is one span of up to cpuTile of them.
func (p *pass) columns() (backend.Func, int) {
	bands, width := routine.CeilDiv(p.inner, cpuTile), min(p.inner, cpuTile)
	tasks, share := p.outer*p.spans*bands, routine.CeilDiv(groupWork, p.span*width)
	stored, size, join := p.in.Type.Size(), p.Type.Size(), p.Combine.Loop
	widen, narrow := converter(p.Type, p.in.Type), converter(p.in.Type, p.Type)
	identities := slices.Repeat(dtype.Bytes(p.Identity[:])[:size], width)

	return func(group int, args [][]byte) {
		in, out := p.memory(args, "in"), p.memory(args, "out")
		carries, totals := p.memory(args, "carries"), p.memory(args, "totals")
		room := dtype.Make(4 * width * size)
		for task := group * share; task < min((group+1)*share, tasks); task++ {
			strip, column := task/bands, task%bands*width
			first, n := strip%p.spans*p.span, min(width, p.inner-column)
			row := func(i int) []byte { return room[i*width*size:][:n*size] }
			item, inBatch, before, last := row(0), row(1), row(2), row(3)

			started := p.carried && first > 0
			if started {
				copy(last, carries[((strip-1)*p.inner+column)*size:])
			} else {
				copy(last, identities)
			}
			at := ((strip/p.spans*p.length+first)*p.inner + column) * stored
			for k := range min(p.span, p.length-first) {
				if k%batch == 0 {
					widen(inBatch, in[at:][:n*stored])
					copy(before, last)
				} else {
					widen(item, in[at:][:n*stored])
					join(inBatch, inBatch, item, nil)
				}
				if !p.totals && p.exclusive {
					narrow(out[at:], last)
				}
				if started || k >= batch {
					join(last, before, inBatch, nil)
				} else {
					copy(last, inBatch)
				}
				if !p.totals && !p.exclusive {
					narrow(out[at:], last)
				}
				at += p.inner * stored
			}
			if p.totals {
				copy(totals[(strip*p.inner+column)*size:], last)
			}
		}
	}, routine.CeilDiv(tasks, share)
}
