package opencl

import (
	"errors"
	"math"
	"runtime"
	"sync"

	"github.com/gpuarray/gpuarray/backend"
	"github.com/gpuarray/gpuarray/internal/dl"
	"github.com/gpuarray/gpuarray/internal/sigguard"
)

const (
	rowMajor            = 101
	straight, transpose = 111, 112

	// mostIndexed is the elements that CLBlast's 32 bits can count, with room for its padding.
	mostIndexed = math.MaxInt32 / 2
	// leastBLASWork is the multiplications that repay the seconds which CLBlast takes to build its kernels.
	leastBLASWork = 1 << 24
)

// A blasOperand is a memory object, and where in it the matrices start.
type blasOperand struct{ object, first uintptr }

// A blasRoutine is CLBlast's product of one type.
type blasRoutine struct {
	size     int // of an element
	multiply func(queue *uintptr, p backend.Product, a, b, c blasOperand) error
}

// clblast lacks halves, which CLBlast would sum as halves.
var clblast struct {
	once       sync.Once
	err        error // why it did not load
	routines   map[string]blasRoutine
	clearCache dl.Proc
	mu         sync.Mutex // its cache of programs fails if two threads fill it at once
}

// A pair is a complex number, as C passes it by value.
type pair[F float32 | float64] struct{ Re, Im F }

var clblastNames = map[string][]string{
	"linux":   {"libclblast.so.1", "libclblast.so"},
	"darwin":  {"libclblast.1.dylib", "/opt/homebrew/lib/libclblast.1.dylib"},
	"windows": {"clblast.dll"},
}[runtime.GOOS]

func loadCLBlast() {
	lib, err := dl.Open(clblastNames...)
	if err == nil {
		err = lib.Bind(map[string]*dl.Proc{"CLBlastClearCache": &clblast.clearCache})
	}
	if clblast.err = err; err != nil {
		return
	}
	clblast.routines = map[string]blasRoutine{}
	bindBLAS(lib, "float32", "CLBlastSgemm", 4, float32(1))
	bindBLAS(lib, "float64", "CLBlastDgemm", 8, float64(1))
	bindBLAS(lib, "complex64", "CLBlastCgemm", 8, pair[float32]{Re: 1})
	bindBLAS(lib, "complex128", "CLBlastZgemm", 16, pair[float64]{Re: 1})
}

func bindBLAS[S float32 | float64 | pair[float32] | pair[float64]](lib dl.Library, elem, name string, size int, one S) {
	single, batched := lib.Find(name), lib.Find(name+"StridedBatched")
	if single.Missing() || batched.Missing() {
		return
	}
	gemm := dl.Func[func(layout, aOp, bOp int32, m, n, k int, alpha S, a, aFirst uintptr, aPitch int,
		b, bFirst uintptr, bPitch int, beta S, c, cFirst uintptr, cPitch int, queue, event *uintptr) int32](single)
	gemmBatched := dl.Func[func(layout, aOp, bOp int32, m, n, k int, alpha S, a, aFirst uintptr, aPitch, aStride int,
		b, bFirst uintptr, bPitch, bStride int, beta S, c, cFirst uintptr, cPitch, cStride, count int,
		queue, event *uintptr) int32](batched)
	operation := map[bool]int32{false: straight, true: transpose}

	clblast.routines[elem] = blasRoutine{size, func(queue *uintptr, p backend.Product, a, b, c blasOperand) error {
		var zero S
		aOp, bOp := operation[p.A.Transposed], operation[p.B.Transposed]
		if p.Count == 1 {
			return check(single, gemm(rowMajor, aOp, bOp, p.M, p.N, p.K, one, a.object, a.first, p.A.Pitch,
				b.object, b.first, p.B.Pitch, zero, c.object, c.first, p.N, queue, nil))
		}
		return check(batched, gemmBatched(rowMajor, aOp, bOp, p.M, p.N, p.K, one, a.object, a.first, p.A.Pitch, p.A.Stride,
			b.object, b.first, p.B.Pitch, p.B.Stride, zero, c.object, c.first, p.N, p.M*p.N, p.Count, queue, nil))
	}}
}

// forgetBLASPrograms makes CLBlast let go of the contexts that it has built programs for.
func forgetBLASPrograms() error {
	clblast.mu.Lock()
	defer clblast.mu.Unlock()
	return call(clblast.clearCache)
}

// spans returns the elements from the first to the last of a, b and c.
func spans(p backend.Product) [3]int {
	span := func(f backend.Factor, rows, columns int) int {
		if f.Transposed {
			rows, columns = columns, rows
		}
		return (p.Count-1)*f.Stride + (rows-1)*f.Pitch + columns
	}
	return [3]int{span(p.A, p.M, p.K), span(p.B, p.K, p.N), p.Count * p.M * p.N}
}

// Multiplies implements [backend.Multiplier].
func (d *device) Multiplies(p backend.Product) bool {
	s := spans(p)
	if max(s[0], s[1], s[2]) > mostIndexed || s[2] < leastBLASWork/p.K {
		return false
	}
	clblast.once.Do(func() { sigguard.Do(loadCLBlast) })
	if clblast.err != nil {
		d.report("CLBlast", "own kernels for matrix products", clblast.err.Error())
	}
	_, ok := clblast.routines[p.Type]
	return ok
}

// Multiply implements [backend.Multiplier].
func (d *device) Multiply(on backend.Queue, p backend.Product, a, b, c backend.Arg) (err error) {
	r, s := clblast.routines[p.Type], spans(p)
	l := &lender{dev: d, queue: on.(*queue), size: r.size, aliases: map[*svm]uintptr{}}
	defer func() { err = errors.Join(err, l.release()) }()
	var operands [3]loan
	for i, arg := range []backend.Arg{a, b, c} {
		if operands[i], err = l.lend(arg, s[i]); err != nil {
			return err
		}
	}
	if err := errors.Join(l.fill(operands[0]), l.fill(operands[1])); err != nil {
		return err
	}

	d.shared.usesBLAS.Store(true)
	clblast.mu.Lock()
	defer clblast.mu.Unlock()
	sigguard.Do(func() { err = r.multiply(&l.queue.handle, p, operands[0].lent, operands[1].lent, operands[2].lent) })
	if err != nil {
		return err
	}
	return l.empty(operands[2])
}
