package opencl

import "testing"

func TestNVIDIAsLogGetsTheUsersLineNumbers(t *testing.T) {
	const (
		source = "#define A 1\n#define B 2\n#line 1 \"kernel.cl\"\n// one\n// two\nvoid f() { x = A; }\n"
		log    = "<kernel>:6:12: error: use of undeclared identifier 'x'\n<kernel>:1:11: note: expanded from macro 'A'"
		want   = "kernel.cl:3:12: error: use of undeclared identifier 'x'\n<kernel>:1:11: note: expanded from macro 'A'"
	)
	if got := renumber(log, source); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := renumber(log, "void f() {}"); got != log {
		t.Errorf("with no directive, got %q", got)
	}
}
