// Package gpucode writes a plan's kernels in CUDA C or OpenCL C. The algorithms are the templates in the
// folder source; a dialect is only a header.
//
// Lengths, strides, offsets and scalars are arguments. The source depends on the expression, the number of
// axes and a few facts about alignment, so new values compile nothing and new lengths seldom do.
package gpucode

import (
	"embed"
	"fmt"
	"math/bits"
	"strings"
	"sync"
	"text/template"

	"github.com/gpuarray/gpuarray/backend"
	"github.com/gpuarray/gpuarray/internal/op"
	"github.com/gpuarray/gpuarray/internal/plan"
)

// Entry is the name of the kernel in every source.
const Entry = "run"

var (
	//go:embed source/*.tmpl
	templateFiles embed.FS
	//go:embed source/cuda.h
	cudaHeader string
	//go:embed source/opencl.h
	openclHeader string
)

var templates = sync.OnceValues(func() (*template.Template, error) {
	return template.New("").
		Funcs(template.FuncMap{"name": funcName, "parameters": parameters}).
		ParseFS(templateFiles, "source/*.tmpl")
})

// A Target generates for one device.
type Target struct {
	header  string
	threads int // in every group: a power of two
	busy    int // threads that keep the whole device busy
	words   int
}

// NewTarget returns the target for a device whose language is CUDA or OpenCL.
func NewTarget(info backend.Info) *Target {
	t := &Target{
		header:  cudaHeader,
		threads: floorPow2(min(info.MaxGroup, 256)),
		busy:    info.Units * 2048,
		words:   min(info.MaxArgumentBytes, 4096) / 8,
	}
	if info.Language == backend.OpenCL {
		t.header = openclHeader
	}
	return t
}

// ArgumentWords implements [plan.Target].
func (t *Target) ArgumentWords() int { return t.words }

// Parts implements [plan.Target].
func (t *Target) Parts(k *plan.Kernel) int { return t.teams(k).parts }

// A Kernel is generated source, and how to launch it.
type Kernel struct {
	Source string
	Grid   backend.Grid
	Words  []uint64 // follow those that the plan puts in the block of words
}

// Generate writes one kernel.
func (t *Target) Generate(k *plan.Kernel) (Kernel, error) {
	all, err := templates()
	if err != nil {
		return Kernel{}, err
	}
	m, file := t.describe(k), "elementwise.tmpl"
	if k.Fold != nil {
		file = "fold.tmpl"
	}
	var source strings.Builder
	source.WriteString(t.header)
	if err := all.ExecuteTemplate(&source, file, m); err != nil {
		return Kernel{}, err
	}
	return Kernel{source.String(), backend.Grid{Groups: m.groups, Threads: t.threads}, m.words}, nil
}

func funcName(f *op.Func) string {
	in := f.In[len(f.In)-1]
	if in == f.Out {
		return f.Name + "_" + in.C()
	}
	return f.Name + "_" + in.C() + "_" + f.Out.C()
}

func parameters(f *op.Func) string {
	list := make([]string, len(f.In))
	for i, t := range f.In {
		list[i] = fmt.Sprintf("%s %c", t.C(), 'a'+i)
	}
	return strings.Join(list, ", ")
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func floorPow2(n int) int { return 1 << (bits.Len(uint(max(n, 1))) - 1) }

func ceilPow2(n int) int { return 1 << bits.Len(uint(max(n, 1)-1)) }
