package engine

import (
	"testing"

	"github.com/gpuarray/gpuarray/backend"
	"github.com/gpuarray/gpuarray/backend/cpu"
	"github.com/gpuarray/gpuarray/internal/dtype"
	"github.com/gpuarray/gpuarray/internal/graph"
	"github.com/gpuarray/gpuarray/internal/layout"
	"github.com/gpuarray/gpuarray/internal/op"
	"github.com/gpuarray/gpuarray/internal/plan"
)

// A countingCompiler builds kernels that do nothing, and counts the modules that are open.
type countingCompiler struct {
	backend.Device
	open int
}

func (c *countingCompiler) Info() backend.Info {
	info := c.Device.Info()
	info.Language, info.MaxGroup, info.MaxArgumentBytes = backend.CUDA, 256, 4096
	return info
}

func (c *countingCompiler) Compile(string) (backend.Module, error) {
	c.open++
	return countedModule{c}, nil
}

type countedModule struct{ compiler *countingCompiler }

func (countedModule) Kernel(string) (backend.Kernel, error) {
	return backend.Func(func(int, [][]byte) {}), nil
}

func (m countedModule) Close() error {
	m.compiler.open--
	return nil
}

func start(t *testing.T, driver backend.Device, config Config, length int) (*Device, *graph.Node) {
	t.Helper()
	d, err := Open(driver, config)
	if err != nil {
		t.Fatal(err)
	}
	x, err := d.New(t.Context(), Spec{Type: dtype.Int32, Shape: []int{length}, Zeroed: true})
	if err != nil {
		t.Fatal(err)
	}
	return d, x
}

func assign(t *testing.T, dst, src *graph.Node) {
	t.Helper()
	if err := DeviceOf(dst).Assign(t.Context(), nil, []plan.Assignment{{Dst: dst, Src: src}}); err != nil {
		t.Fatal(err)
	}
}

func TestTheKernelCacheIsBoundedAndKeepsWhatIsInUse(t *testing.T) {
	const size = 8
	compiler := &countingCompiler{Device: cpu.Open()}
	d, x := start(t, compiler, Config{CacheSize: size}, 4)
	e := x
	for range 100 {
		e = graph.NewApply("Neg", op.Lookup("Neg", x.Type), e)
		assign(t, x, e)
		assign(t, x, graph.Number(x.Type, 0))
		if compiler.open > 3*size+1 {
			t.Fatalf("%d modules are open", compiler.open)
		}
	}
	if got := d.Stats().Compiles; got != 101 {
		t.Errorf("got %d compiles, want 101", got)
	}
	if err := d.Close(); err != nil || compiler.open != 0 {
		t.Errorf("Close = %v, with %d modules open", err, compiler.open)
	}
}

func TestHistoryDoesNotGrowWithPastWork(t *testing.T) {
	d, x := start(t, cpu.Open(), Config{}, 20*maxPending)
	for tile := range layout.Pieces(x.Shape, 1) {
		assign(t, graph.NewSelect(x, tile), graph.Number(x.Type, 1))
	}
	if uses := len(memoryOf(x).lease.block.history[0].uses); uses > 3*maxPending || len(d.main.marks) > maxPending {
		t.Errorf("%d uses and %d events are kept", uses, len(d.main.marks))
	}
	if err := d.Close(); err != nil {
		t.Error(err)
	}
}
