package lod

import "github.com/chunkstream/chunkstream/streaming"

// slowTicks is how long chunks may be pending with none arriving before that counts as a stall.
const slowTicks = 30

// census counts the visible chunks, so that a tick's stats cost nothing.
type census struct {
	visible, resident int
	failed            int // and not resident
}

func (c *census) count(n *node, step int) {
	c.visible += step
	if n.resident {
		c.resident += step
	} else if n.failed {
		c.failed += step
	}
}

// change runs a function that changes whether n is resident or failed.
func (c *census) change(n *node, change func()) {
	if !n.family.has(needVisible) {
		change()
		return
	}
	c.count(n, -1)
	change()
	c.count(n, +1)
}

// visibilityChanged notes that a family came within some Radius, or left the last.
func (c *census) visibilityChanged(f *family) {
	step := -1
	if f.has(needVisible) {
		step = +1
	}
	for i := range f.members {
		c.count(&f.members[i], step)
	}
}

// progress tells a pyramid that is loading from one that has stalled.
type progress struct {
	arrived  int64 // the last tick in which a chunk arrived, or none was pending
	failedAt int64 // the last in which a load failed, or 0
}

// finishStats fills in what the tick's work has not counted as it went.
func (p *Pyramid[T]) finishStats() {
	st, c := &p.last.Stats, &p.census
	st.TotalVisible, st.PendingCount = c.visible, c.visible-c.resident
	st.TotalLoaded = p.contents.resident()
	st.CachedCount = st.TotalLoaded - c.resident
	st.InFlight, st.Failed = p.loads.inFlight(), p.loads.failures.Len()
	st.Unsaved, st.SaveErr = p.edits.Len(), p.edits.Err()
	totals := &p.last.Totals
	totals.Failed += uint64(len(p.last.Failed))
	totals.Evicted += uint64(st.UnloadedThisTick)
	totals.Saved = p.edits.Written()

	working := st.PendingCount > 0 || p.loads.behind > 0 || p.folds.queue.Len() > 0
	if len(p.last.Failed) > 0 {
		p.progress.failedAt = p.now
	}
	if st.PendingCount == 0 || st.LoadedThisTick > 0 || p.paused {
		p.progress.arrived = p.now
	}
	if working && st.LoadedThisTick == 0 {
		st.Reason = p.stallReason(st.PendingCount)
	}
	switch {
	case st.Reason != streaming.StallNone:
		st.State = streaming.Stalled
	case working:
		st.State = streaming.Loading
	}
}

// stallReason says why a tick loaded nothing, or StallNone if chunks are on their way.
func (p *Pyramid[T]) stallReason(pending int) streaming.StallReason {
	switch {
	case p.paused:
		return streaming.StallPaused
	case p.saveQueueFull():
		return streaming.StallSaveQueueFull
	case pending > 0 && p.census.failed == pending:
		return streaming.StallFailingLoads
	case p.now-p.progress.arrived < slowTicks:
		return streaming.StallNone
	case p.progress.failedAt > max(p.now-slowTicks, 0):
		return streaming.StallFailingLoads
	}
	return streaming.StallSlowSource
}
