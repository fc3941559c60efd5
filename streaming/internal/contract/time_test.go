package contract

import (
	"context"
	"testing"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
)

const timeBudget = 2 * time.Millisecond

func (r *rig) timeOfTick() time.Duration {
	start := time.Now()
	r.tickOnly()
	return time.Since(start)
}

// overspend makes one tick take twenty times its budget.
func (r *rig) overspend() {
	slow := r.Fetch(home, func(plot, error) { time.Sleep(20 * timeBudget) })
	r.within(2, "the slow tick", slow.Done)
}

func TestTimeDebtDelaysLoads(t *testing.T) {
	each(t, withoutWorkers, func(r *rig) {
		r.start(config{TimeBudget: timeBudget})
		r.source.during.set(takes[key](timeBudget / 2))
		r.join(home, 20)
		r.frames(60) // the ground is there, and the view is not
		r.overspend()
		r.source.calls()
		r.frames(10)
		r.want(len(r.source.calls()) == 0, "chunks were loaded while ticks were in debt")
		r.within(10, "further loads", func() bool { return len(r.source.calls()) > 0 })
	})
}

func TestTimeDebtDelaysNoEditsReport(t *testing.T) {
	each(t, everyKind, func(r *rig) {
		c := r.connect(r.begin(config{TimeBudget: timeBudget}))
		c.pull()
		r.overspend()
		r.edit(home)
		r.frame()
		r.want(r.count(streaming.ChunkEdited, home) == 1, "the next tick's changes are %v", r.last.Changes)
		r.wantEverywhere(home, 1)
		c.pull()
		c.wantSame()
	})
}

func TestTimeDebtDelaysNoFlush(t *testing.T) {
	each(t, everyKind, func(r *rig) {
		r.begin(config{TimeBudget: timeBudget})
		r.overspend()
		r.edit(home, beside)
		r.within(3, "the flush", r.StartFlush().Done)
		r.wantSaved(home, 1)
		r.wantSaved(beside, 1)
	})
}

func TestTimeDebtDelaysNoGroundUnderfoot(t *testing.T) {
	each(t, everyKind, func(r *rig) {
		id := r.begin(config{TimeBudget: timeBudget})
		r.overspend()
		r.moveTo(id, far)
		r.within(2, "the own chunk", r.has(far))
	})
}

func TestAfterATeleportAtSevenLevelsTheGroundShowsWithinTwoTicks(t *testing.T) {
	each(t, []kind{{7, 0}, {7, 4}}, func(r *rig) {
		id := r.begin(config{TimeBudget: timeBudget})
		// Leaving the old view takes many times the budget.
		r.sink.told = func(call string, _ key) {
			if call == "Hide" || call == "Drop" {
				time.Sleep(timeBudget / 10)
			}
		}
		r.moveTo(id, far)
		r.within(2, "the ground", func() bool { return r.pyramid().IsShown(base(far)) })
		r.rest()
	})
}

func TestATickStopsAtItsTimeBudgetInTheMiddleOfABatch(t *testing.T) {
	const step = timeBudget / 10
	for name, slow := range map[string]func(*rig, *config){
		"source": func(r *rig, _ *config) { r.source.during.set(takes[key](step)) },
		"cost": func(_ *rig, c *config) {
			c.Cost = func(plot) float64 {
				time.Sleep(step)
				return 1
			}
		},
		"store": func(r *rig, _ *config) { r.disk.loading.set(takes[coord](step)) },
	} {
		t.Run(name, func(t *testing.T) {
			each(t, everyKind, func(r *rig) {
				c := config{TimeBudget: timeBudget}
				slow(r, &c)
				r.start(c)
				r.join(home, 6)
				ready := r.ready(r.join(far, 6))
				r.within(200, "the view", func() bool {
					took := r.timeOfTick()
					r.want(took <= 2*timeBudget, "a tick took %v: %+v", took, r.last.Stats)
					return ready()
				})
			})
		})
	}
}

func TestAStreamersTickStopsAtItsTimeBudgetWhenTheSinkIsSlow(t *testing.T) {
	each(t, streamers, func(r *rig) {
		id := r.begin(config{TimeBudget: timeBudget})
		r.sink.told = func(string, key) { time.Sleep(timeBudget / 10) }
		r.moveTo(id, at(-far.X, 0))
		ready := r.ready(r.join(far, 8))
		r.within(100, "the view", func() bool {
			took := r.timeOfTick()
			r.want(took <= 2*timeBudget, "a tick took %v: %+v", took, r.last.Stats)
			return ready()
		})
	})
}

func TestWithWorkersATickWaitsForNothing(t *testing.T) {
	each(t, withWorkers, func(r *rig) {
		d := &indexedDisk{disk: r.disk}
		id := r.begin(config{Store: d})
		r.edit(home)
		r.holdSaves()
		d.answering.set(takes[[]bool](3 * frameTime))
		r.disk.loading.set(takes[coord](3 * frameTime))
		r.source.during.set(func(context.Context, key) error { // it heeds no context
			time.Sleep(3 * frameTime)
			return nil
		})
		for i := range int32(20) {
			r.moveTo(id, at(7*i, 0))
			r.fetch(at(0, 7*i))
			r.invalidate(base(at(7*i-7, 0)))
			r.StartFlush()
			r.want(r.timeOfTick() == 0, "tick %d waited", i)
			time.Sleep(frameTime)
		}
	})
}
