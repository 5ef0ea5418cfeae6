package engine

import (
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/gpuarray/gpuarray/backend"
)

// fallbacks tell the user's logger what a device made do with. Each kind is told once, so a loop cannot flood it.
// Nothing here needs the device's mutex.
type fallbacks struct {
	logger  *slog.Logger // may be nil
	pending atomic.Bool

	mu     sync.Mutex
	noted  map[[2]string]bool
	untold []fallback
}

type fallback struct{ wanted, instead, reason string }

func (fs *fallbacks) start(d *Device, config Config) {
	if config.Logger != nil {
		fs.logger, fs.noted = config.Logger.With("device", d.Name()), map[[2]string]bool{}
	}
	if config.PassedOver != "" {
		fs.note("a better device", d.Name(), config.PassedOver)
	}
	if reporter, ok := d.driver.(backend.Reporter); ok {
		reporter.ReportTo(fs.note)
	}
}

// note is a [backend.Report]. It only keeps the fallback for tell, since its caller may hold locks.
func (fs *fallbacks) note(wanted, instead, reason string) {
	if fs.logger == nil {
		return
	}
	fs.mu.Lock()
	defer fs.mu.Unlock()
	if kind := [2]string{wanted, instead}; !fs.noted[kind] {
		fs.noted[kind], fs.untold = true, append(fs.untold, fallback{wanted, instead, reason})
		fs.pending.Store(true)
	}
}

// tell must be called without the device's mutex: the logger's handler is the user's code.
func (fs *fallbacks) tell() {
	if !fs.pending.Load() {
		return
	}
	fs.mu.Lock()
	untold := fs.untold
	fs.untold = nil
	fs.pending.Store(false)
	fs.mu.Unlock()
	for _, f := range untold {
		fs.logger.Warn("gpuarray: fallback", "wanted", f.wanted, "instead", f.instead, "reason", f.reason)
	}
}
