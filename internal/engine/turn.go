package engine

import (
	"context"
	"slices"
)

// A turn is a call's place in line. A call takes one when it has to let go of the mutex before its work is
// queued or done. Later calls that clash wait for it, and it only ever waits for earlier ones, so there is no
// cycle and nobody starves.
type turn struct {
	accesses []access
	over     chan struct{}
}

// A claim is one access of a turn, listed in its array.
type claim struct {
	*footprint
	turn *turn
}

// ahead returns the turns that clash with the accesses.
func ahead(accesses []access) (turns []*turn) {
	for i := range accesses {
		a := &accesses[i]
		if a.block == nil || a.mem == nil {
			continue
		}
		for _, c := range a.mem.claims {
			if c.clashes(&a.footprint) {
				turns = append(turns, c.turn)
			}
		}
	}
	return turns
}

// takeTurn joins the line, and lets go of the mutex until the turns ahead are over. Whatever it returns,
// the caller must end the turn.
func (d *Device) takeTurn(ctx context.Context, accesses []access) (*turn, error) {
	earlier := ahead(accesses)
	t := &turn{accesses, make(chan struct{})}
	for i := range accesses {
		if a := &accesses[i]; a.block != nil && a.mem != nil {
			a.mem.claims = append(a.mem.claims, claim{&a.footprint, t})
		}
	}
	if len(earlier) == 0 {
		return t, nil
	}
	err := d.unlocked(func() error {
		for _, e := range earlier {
			select {
			case <-e.over:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	})
	if err == nil {
		err = d.failure
	}
	return t, err
}

func (t *turn) end() {
	close(t.over)
	for _, a := range t.accesses {
		if a.mem != nil {
			a.mem.claims = slices.DeleteFunc(a.mem.claims, func(c claim) bool { return c.turn == t })
			a.mem.reap()
		}
	}
}

// hostTurn calls work, with the mutex held, once the host may make the accesses: when the turns ahead are over
// and the queued work that clashes is done.
func (d *Device) hostTurn(ctx context.Context, accesses []access, work func() error) error {
	t, err := d.takeTurn(ctx, accesses)
	defer t.end()
	if err != nil {
		return err
	}
	var points []point
	for i := range accesses {
		points = accesses[i].conflicts(points, nil)
	}
	if err := d.await(ctx, points); err != nil {
		return err
	}
	return work()
}
