package backend

import "slices"

// A Sequencer is a Device that can queue many launches for much less than each would cost alone.
type Sequencer interface {
	// Sequence prepares launches, at least one, to run in order. It is done with the slices when it returns. The
	// kernels must outlive the sequence, and the buffers its last Run.
	Sequence(launches []Launch) (Sequence, error)
}

// A Launch is the arguments of [Queue.Launch].
type Launch struct {
	Kernel Kernel
	Grid   Grid
	Args   []Arg
}

// Clone returns a launch that shares no slice with l.
func (l Launch) Clone() Launch {
	l.Args = slices.Clone(l.Args)
	for i := range l.Args {
		l.Args[i].Value = slices.Clone(l.Args[i].Value)
	}
	return l
}

// A Sequence is prepared launches. Calls on one never overlap.
type Sequence interface {
	// Run queues the launches, and counts as a call on q.
	Run(q Queue) error
	// Close releases the sequence. Runs that are already queued still happen.
	Close() error
}
