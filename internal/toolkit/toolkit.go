// Package toolkit finds NVIDIA's libraries, which installers, conda and pip each put somewhere else.
package toolkit

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/gpuarray/gpuarray/internal/dl"
)

// Variable is the environment variable that names the NVRTC library. The others are looked for beside it too.
const Variable = "GPUARRAY_NVRTC"

// Name returns that of the file of a library, such as "cublas", in a major version.
func Name(stem string, version int) string {
	if runtime.GOOS == "windows" {
		return fmt.Sprintf("%s64_%d.dll", stem, version)
	}
	return fmt.Sprintf("lib%s.so.%d", stem, version)
}

// Open loads the first of the names that is installed.
func Open(names ...string) (dl.Library, error) {
	var candidates []string
	for _, name := range names {
		candidates = append(candidates, Candidates(name)...)
	}
	return dl.Open(candidates...)
}

// Candidates lists the names, for the system's own search, and then their files in the places where toolkits go.
func Candidates(names ...string) []string {
	found := slices.Clone(names)
	for _, folder := range folders() {
		for _, name := range names {
			path := filepath.Join(folder, name)
			if _, err := os.Stat(path); err == nil && filepath.IsAbs(path) { // never below the working directory
				found = append(found, path)
			}
		}
	}
	return found
}

// Where says what Candidates covers.
const Where = "the system's library path; beside " + Variable + "; under CUDA_HOME, CUDA_PATH, CONDA_PREFIX, /usr/local/cuda* " +
	"and /opt/cuda; in pip's wheels under VIRTUAL_ENV, CONDA_PREFIX, ~/.local and /usr/local"

func folders() []string {
	home, _ := os.UserHomeDir() // without one, its paths are relative
	conda := os.Getenv("CONDA_PREFIX")
	all := []string{filepath.Dir(os.Getenv(Variable))}
	for _, root := range slices.Concat(
		[]string{os.Getenv("CUDA_HOME"), os.Getenv("CUDA_PATH"), conda}, matches("/usr/local", "cuda*"), []string{"/opt/cuda"}) {
		for _, folder := range []string{"lib64", "lib", "bin", "bin/x64", "Library/bin"} {
			all = append(all, filepath.Join(root, folder))
		}
	}
	for _, python := range []string{os.Getenv("VIRTUAL_ENV"), conda, filepath.Join(home, ".local"), "/usr/local"} {
		for _, wheels := range []string{
			"lib/python3*/*-packages/nvidia/*/lib", "Lib/site-packages/nvidia/*/bin", "Lib/site-packages/nvidia/*/bin/x86_64",
		} {
			all = append(all, matches(python, wheels)...)
		}
	}
	return all
}

func matches(root, pattern string) []string {
	found, _ := filepath.Glob(filepath.Join(root, pattern)) // a root that spoils the pattern has none
	return found
}
