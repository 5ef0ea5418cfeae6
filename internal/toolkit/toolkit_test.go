package toolkit

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gpuarray/gpuarray/internal/errs"
)

func TestEachInstallersFolderIsSearched(t *testing.T) {
	const name = "libsought.so.1"
	root, want := t.TempDir(), []string{name}
	for _, folder := range []string{"beside", "toolkit/lib64", "conda/lib", "venv/lib/python3.13/site-packages/nvidia/cu13/lib"} {
		path := filepath.Join(root, folder, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, nil, 0o666)); err != nil {
			t.Fatal(err)
		}
		want = append(want, path)
	}
	t.Setenv(Variable, filepath.Join(root, "beside", "libnvrtc.so.13"))
	t.Setenv("CUDA_HOME", filepath.Join(root, "toolkit"))
	t.Setenv("CONDA_PREFIX", filepath.Join(root, "conda"))
	t.Setenv("VIRTUAL_ENV", filepath.Join(root, "venv"))
	t.Setenv("CUDA_PATH", "")
	t.Chdir(filepath.Join(root, "conda")) // which has a folder lib that must not count twice
	if diff := cmp.Diff(want, Candidates(name)); diff != "" {
		t.Error(diff)
	}
}

func TestAMissingLibraryIsNamed(t *testing.T) {
	if _, err := Open(Name("absent", 13), Name("absent", 12)); !errors.Is(err, errs.ErrUnsupported) || !strings.Contains(err.Error(), "absent") {
		t.Errorf("got %v", err)
	}
}
