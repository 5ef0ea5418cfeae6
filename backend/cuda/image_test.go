//go:build cuda

package cuda_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	ga "github.com/gpuarray/gpuarray"
	"github.com/gpuarray/gpuarray/backend/cuda"
)

const (
	addInC = `__constant__ int bias = 100;
extern "C" __global__ void add(int *x, int k) { x[threadIdx.x] += k + bias; }`

	addInPTX = `// The same.
.version 7.0
.target sm_50
.address_size 64
.visible .const .align 4 .u32 bias = 100;
.visible .entry add(.param .u64 x, .param .u32 k) {
	.reg .b32 %r<4>;
	.reg .b64 %rd<2>;
	ld.param.u64 %rd0, [x];
	cvta.to.global.u64 %rd0, %rd0;
	mov.u32 %r0, %tid.x;
	mad.wide.u32 %rd1, %r0, 4, %rd0;
	ld.global.u32 %r1, [%rd1];
	ld.param.u32 %r2, [k];
	ld.const.u32 %r3, [bias];
	add.s32 %r1, %r1, %r2;
	add.s32 %r1, %r1, %r3;
	st.global.u32 [%rd1], %r1;
	ret;
}`
)

type addArgs[K any] struct {
	X ga.Tile[int32]
	K K
}

func TestPrecompiledImagesRunWithTheirSizesChecked(t *testing.T) {
	driver, dev := open(t)
	defer func() { check(t, dev.Close()) }()
	built, err := cuda.Build(driver, addInC)
	check(t, err)
	for _, image := range [][]byte{built, []byte(addInPTX)} {
		mod, err := dev.Compile(ga.Source{Image: image})
		check(t, err)
		_, tooWide := ga.NewKernel[addArgs[int64]](mod, "add")
		_, tooFew := ga.NewKernel[struct{ X ga.Tile[int32] }](mod, "add")
		_, missing := ga.NewKernel[addArgs[int32]](mod, "subtract")
		for _, err := range []error{tooWide, tooFew, missing} {
			if !errors.Is(err, ga.ErrSignature) {
				t.Errorf("got %v, want ErrSignature", err)
			}
		}
		add, err := ga.NewKernel[addArgs[int32]](mod, "add")
		check(t, err)
		bias, err := ga.Symbol[int32](mod, "bias")
		check(t, err)
		x, err := ga.FromSlice(dev, []int32{1, 2}, ga.Shape{2})
		check(t, err)
		check(t, bias.Set(ga.Scale(2, bias)))
		check(t, add.Launch(ga.Grid(2), addArgs[int32]{x.Tile(), 10}))
		if got, err := ga.ToSlice(x); err != nil || !slices.Equal(got, []int32{211, 212}) {
			t.Errorf("got %v, %v", got, err)
		}
	}

	_, err = dev.Compile(ga.Source{Image: []byte(strings.Replace(addInPTX, "ret;", "no_such_instruction;", 1))})
	if err == nil || !strings.Contains(err.Error(), "no_such_instruction") {
		t.Errorf("bad PTX gave %v, want the assembler's complaint", err)
	}
}
