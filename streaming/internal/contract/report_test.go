package contract

import (
	"log/slog"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
)

func TestAChunkIsActivatedWhileItIsResidentAndALoaderIsNear(t *testing.T) {
	each(t, everyKind, func(r *rig) {
		r.start(config{Budget: 8, Slots: streaming.Unbounded(1000)})
		id := r.join(home, 2)
		for _, c := range []coord{home, beside, at(7, 0), far, home} {
			r.moveTo(id, c)
			r.rest()
			for pos := range around(c, 2).All() {
				r.want(r.activated[pos], "at %v, %v is not activated", c, pos)
			}
			for pos, activated := range r.activated { // a pyramid's view is widened to whole parents
				r.want(!activated || r.mark(pos) >= 0 && around(c, 3).Contains(pos), "at %v, %v is activated", c, pos)
			}
		}
	})
}

func TestTotalsCountWhatWasDone(t *testing.T) {
	each(t, everyKind, func(r *rig) {
		r.disk.put(home, 7)
		r.start(config{})
		r.source.during.set(only(base(beside), always[key](errSource)))
		id := r.join(home, 2)
		r.frames(3)
		r.source.during.set(nil)
		loaded := uint64(r.rest().TotalLoaded)
		r.edit(home, beside)
		r.ok(r.Remove(id))
		r.rest()
		want := streaming.Totals{Generated: loaded - 1, Read: 1, Failed: 1, Saved: 2, Evicted: loaded}
		r.want(r.last.Totals == want, "got %+v, want %+v", r.last.Totals, want)
	})
}

func TestWaitingListsTheLoadersThatAreNotReadyLongestFirst(t *testing.T) {
	each(t, everyKind, func(r *rig) {
		r.begin(config{})
		r.SetPaused(true)
		first := r.join(far, 1)
		r.frames(5)
		second := r.join(at(-far.X, 0), 1)
		r.frames(3)
		var ids []streaming.LoaderID
		var waits []int
		for id, ticks := range r.Waiting() {
			ids, waits = append(ids, id), append(waits, ticks)
		}
		r.want(len(ids) == 2 && ids[0] == first && ids[1] == second && waits[0] == waits[1]+5, "%v wait for %v", ids, waits)
		r.SetPaused(false)
		r.rest()
		r.want(len(maps.Collect(r.Waiting())) == 0, "a loader waits at rest")
	})
}

func TestTheObserverHearsOfEachTickLoadAndWait(t *testing.T) {
	each(t, everyKind, func(r *rig) {
		r.start(config{})
		var ticks int
		var loads, waits []time.Duration
		r.Observe(streaming.Observer{
			Tick:  func(time.Duration) { ticks++ },
			Load:  func(d time.Duration) { loads = append(loads, d) },
			Ready: func(d time.Duration) { waits = append(waits, d) },
		})
		r.source.during.set(takes[key](slowLoad))
		r.ok(r.SetBudget(4))
		r.join(home, 2)
		stats := r.frames(50)
		r.want(ticks == 50 && len(waits) == 1 && waits[0] >= frameTime, "%d ticks, and the waits %v", ticks, waits)
		r.want(len(loads) == stats.TotalLoaded && occurrences(loads, slowLoad) == len(loads), "%d chunks took %v", stats.TotalLoaded, loads)
	})
}

func TestTheLoggerHearsOfTroubleWithoutAFlood(t *testing.T) {
	each(t, everyKind, func(r *rig) {
		var log strings.Builder
		r.begin(config{Logger: slog.New(slog.NewTextHandler(&log, nil)), AutosaveTicks: 1, MaxRetryTicks: 8})
		r.source.during.set(always[key](errSource))
		r.disk.saving.set(always[[]coord](errDisk))
		r.edit(home)
		r.join(far, 4)
		r.frames(300)
		text := log.String()
		r.want(strings.Contains(text, errSource.Error()) && strings.Contains(text, errDisk.Error()) && strings.Count(text, "\n") < 30, "the log is:\n%s", text)
	})
}

func TestWhatAnOutboxReportsShowsInTheTraffic(t *testing.T) {
	each(t, everyKind, func(r *rig) {
		id := r.begin(config{})
		slow, quick := r.connect(id), r.connect(r.join(home, 1))
		for range 5 {
			slow.Report(100, true)
			quick.Report(1000, false)
			r.frame()
		}
		throttled := maps.Collect(r.Throttled())
		r.want(r.last.Traffic.SentBytes == 5500 && r.last.Traffic.Throttled == 1, "%+v", r.last.Traffic)
		r.want(len(throttled) == 1 && throttled[id] >= 4, "throttled: %v", throttled)
		slow.Close()
		r.frame()
		r.want(r.last.Traffic.Throttled+len(maps.Collect(r.Throttled())) == 0, "a closed outbox is throttled: %+v", r.last.Traffic)
	})
}

func TestTickAndCloseFromACallbackAreRefused(t *testing.T) {
	each(t, everyKind, func(r *rig) {
		r.start(config{})
		refused := 0
		try := func() {
			r.wantErr(r.Close(), streaming.ErrInvalid)
			r.want(panicOf(func() { r.tick() }) != nil, "Tick ran inside a callback")
			refused++
		}
		r.sink.told = func(string, key) {
			r.sink.told = nil
			try()
		}
		r.Fetch(far, func(plot, error) { try() })
		r.join(home, 1)
		r.rest()
		r.ok(r.Edit(home, func(*plot) { try() }))
		r.want(refused == 3, "%d callbacks ran", refused)
	})
}
