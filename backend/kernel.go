package backend

// A Compiler is a Device that builds kernels from source in its Language.
type Compiler interface {
	// Compile builds source. A compiler's complaints are in the error's text.
	Compile(source string) (Module, error)
}

// A Module is compiled source.
type Module interface {
	// Kernel returns the named entry point, which lives as long as the module.
	Kernel(name string) (Kernel, error)
	// Close releases the module. Launches that are already queued still run.
	Close() error
}

// A Kernel is what a Queue launches: one from a Module of the same device, or a Func.
type Kernel interface {
	Name() string
}

// A Func is a kernel written in Go. It is called once for each group, on several goroutines, with the bytes
// of each argument. If it panics, the device fails.
type Func func(group int, args [][]byte)

// Name implements [Kernel].
func (Func) Name() string { return "a Go kernel" }

// A Grid is the size of a launch.
type Grid struct {
	Groups  int
	Threads int // in each group; a Func has no use for it
}

// An Arg is one argument of a kernel: a Buffer or, if that is nil, the bytes of a Value.
type Arg struct {
	Buffer  Buffer
	Written bool // the kernel may write the Buffer
	Value   []byte
}
