package engine

import (
	"log/slog"

	"github.com/chunkstream/chunkstream/internal/soa"
)

// logEvery is the fewest ticks between two entries, so that an outage does not flood the log.
const logEvery = 30

// logbook tells a logger what has gone wrong, or right again, since its last entry.
type logbook struct {
	next        int64 // the first tick at which it may write
	failed      uint64
	saveFailing bool
	stall       soa.StallReason
}

// settled reports whether the log has no trouble whose end is yet to be written.
func (b *logbook) settled() bool { return !b.saveFailing && b.stall == soa.StallNone }

func (b *logbook) write(log *slog.Logger, now int64, r *Report, loadErr error) {
	st := &r.Stats
	stall, saveFailing := st.Reason, st.SaveErr != nil
	if stall == soa.StallPaused { // the game asked for that
		stall = soa.StallNone
	}
	was := *b
	if now < b.next || was.failed == r.Totals.Failed && was.saveFailing == saveFailing && was.stall == stall {
		return
	}
	*b = logbook{now + logEvery, r.Totals.Failed, saveFailing, stall}

	if n := r.Totals.Failed - was.failed; n > 0 {
		log.Warn("chunks failed to load", "count", n, "error", loadErr)
	}
	switch {
	case saveFailing && !was.saveFailing:
		log.Error("saving is failing", "unsaved", st.Unsaved, "error", st.SaveErr)
	case !saveFailing && was.saveFailing:
		log.Info("saving works again")
	}
	switch stall {
	case was.stall:
	case soa.StallNone:
		log.Info("streaming is no longer stalled")
	default:
		log.Warn("streaming is stalled", "reason", stall, "pending", st.PendingCount)
	}
}
