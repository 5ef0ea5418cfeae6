package strict

import (
	"github.com/gpuarray/gpuarray/backend"
)

type sequence struct {
	dev      *device
	launches []backend.Launch // nil once it is closed
}

// Sequence implements [backend.Sequencer].
func (d *device) Sequence(launches []backend.Launch) (backend.Sequence, error) {
	if len(launches) == 0 {
		return nil, undefined("a sequence of no launches")
	}
	s := &sequence{dev: d}
	for _, l := range launches {
		s.launches = append(s.launches, l.Clone())
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.handles++
	return s, nil
}

func (s *sequence) Run(q backend.Queue) error {
	if s.launches == nil {
		return undefined("running a sequence that has been closed")
	}
	for _, l := range s.launches {
		if err := q.Launch(l.Kernel, l.Grid, l.Args); err != nil {
			return err
		}
	}
	return nil
}

func (s *sequence) Close() error {
	if s.launches == nil {
		return undefined("closing a sequence twice")
	}
	s.dev.mu.Lock()
	defer s.dev.mu.Unlock()
	s.launches = nil
	s.dev.handles--
	return nil
}
