package testdev

import (
	"os"
	"os/exec"
	"testing"
)

// InOwnProcess reports whether a top-level test is running in a process of its own. If not, it runs the test
// in one, with those environment variables added, and passes on its verdict.
func InOwnProcess(t *testing.T, env ...string) bool {
	t.Helper()
	const variable = "GPUARRAY_TEST_PROCESS"
	if os.Getenv(variable) == t.Name() {
		return true
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(append(os.Environ(), env...), variable+"="+t.Name())
	if log, err := child.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, log)
	}
	return false
}
