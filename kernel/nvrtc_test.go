//go:build nvrtc

package kernel_test

import (
	"strings"
	"testing"

	"github.com/gpuarray/gpuarray/backend"
	"github.com/gpuarray/gpuarray/internal/dtype"
	"github.com/gpuarray/gpuarray/internal/gpucode"
	"github.com/gpuarray/gpuarray/internal/nvrtc"
	"github.com/gpuarray/gpuarray/kernel/genv1"
)

func TestTheKernelsCompileAsCUDA(t *testing.T) {
	compiler := made(nvrtc.Find(90, 99000))(t)
	floats, words := []dtype.Type{dtype.Float32, dtype.Float64}, []dtype.Type{dtype.Int32, dtype.Uint64}
	for code, types := range map[*genv1.Code][]dtype.Type{
		&_locateCode: floats, &_describeCode: floats, &_groupSumsCode: floats, &_addHalvesCode: floats,
		&_contendCode: words, &_misbehaveCode: words, &_tabulateKernelCode: floats, &_tabulateMathCode: floats,
	} {
		if !strings.Contains(code.C, "$") {
			types = types[:1]
		}
		for i, elem := range append(types, types[0]) { // the last with checks
			target := gpucode.NewTarget(backend.Info{Language: backend.CUDA}, i == len(types))
			source := made(target.Entry(made(gpucode.Bind(code.C, []dtype.Type{elem}))(t)))(t)
			if _, err := compiler.Compile(source); err != nil {
				t.Errorf("%s of %s: %v", code.Name, elem, err)
			}
		}
	}
}
