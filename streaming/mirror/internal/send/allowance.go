package send

import "time"

const (
	leastAllowance = 32 << 10
	mostAllowance  = 512 << 10
	// lead is how far ahead of the line chunks are taken, beyond the round trips of their offers.
	lead = 130 * time.Millisecond
)

// allowance says how much to take from an outbox. What stays there keeps its order of
// priority as the player moves, so it allows only about what was lately dealt with.
type allowance struct {
	taken    int64 // the weight of all so far
	finished int64 // as of the last update
	recent   float64
	updated  time.Time
}

// update is given the weight of all that has been dealt with, and the window's aim.
func (a *allowance) update(finished int64, aim time.Duration, now time.Time) {
	// Half is kept however long a tick is, or the allowance could not grow.
	kept := max(fading(now.Sub(a.updated), lead+2*aim), 0.5)
	a.recent = min(a.recent*kept+float64(finished-a.finished), mostAllowance)
	a.finished, a.updated = finished, now
}

func (a *allowance) left() bool { return a.taken-a.finished < leastAllowance+int64(a.recent) }
