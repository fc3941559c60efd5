package contract

import (
	"context"
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
)

func TestAnIndexedStoreIsReadOnlyForTheChunksThatItHas(t *testing.T) {
	each(t, []kind{{0, 0}, {0, 4}, {1, 0}, {1, 4}}, func(r *rig) {
		d := &indexedDisk{disk: r.disk}
		saved := []coord{home, at(5, -3), at(-8, 8)}
		for i, c := range saved {
			d.put(c, i+1)
		}
		r.start(config{Store: d})
		r.warmUp()
		d.questions.Store(0)
		r.join(home, 8)
		r.join(far, 8)
		r.rest()
		for i, c := range saved {
			r.wantEverywhere(c, i+1)
		}
		r.want(d.loads.Load() == 3 && r.last.Totals.Read == 3, "%d calls of Load for 3 records", d.loads.Load())
		r.want(d.questions.Load() <= 2*17*17/4, "%d questions for 578 chunks", d.questions.Load())
	})
}

// fallback is a user's wrapper. It inherits Lacks and Indexes, and has chunks of its own.
type fallback struct {
	*indexedDisk
	older *disk
}

func (f fallback) Load(ctx context.Context, c coord) ([]byte, bool, error) {
	if data, found, err := f.indexedDisk.Load(ctx, c); found || err != nil {
		return data, found, err
	}
	return f.older.Load(ctx, c)
}

// layered is a wrapper that == cannot compare.
type layered struct {
	fallback
	names []string
}

func TestAWrapperThatOverridesLoadIsAskedForEveryChunk(t *testing.T) {
	for name, wrap := range map[string]func(fallback) streaming.Store{
		"value":        func(f fallback) streaming.Store { return f },
		"pointer":      func(f fallback) streaming.Store { return &f },
		"uncomparable": func(f fallback) streaming.Store { return layered{f, []string{"older"}} },
	} {
		t.Run(name, func(t *testing.T) {
			each(t, everyKind, func(r *rig) {
				f := fallback{&indexedDisk{disk: r.disk}, &disk{}}
				f.older.put(beside, 7)
				f.older.put(far, 8)
				r.begin(config{Store: wrap(f)})
				a := r.fetch(far)
				r.within(r.loadTicks(), "the fetch", a.Done)
				r.want(r.mark(beside) == 7 && a.plot.n == 8, "the wrapper's chunks have %d and %d", r.mark(beside), a.plot.n)
			})
		})
	}
}

func TestAnIndexThatFailsOnlyCostsTime(t *testing.T) {
	// Each first fills in a wrong answer, which must not be used.
	for name, fail := range map[string]func(context.Context, []bool) error{
		"error": always[[]bool](errDisk),
		"panic": func(context.Context, []bool) error { panic(errDisk) },
		"hang":  takes[[]bool](forever),
		"goexit": func(context.Context, []bool) error {
			runtime.Goexit()
			return nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			kinds := everyKind
			if name == "goexit" {
				kinds = withWorkers
			}
			each(t, kinds, func(r *rig) {
				d := &indexedDisk{disk: r.disk}
				d.answering.set(func(ctx context.Context, lacks []bool) error {
					for i := range lacks {
						lacks[i] = true
					}
					return fail(ctx, lacks)
				})
				d.put(beside, 7)
				r.start(config{Store: d})
				start := time.Now()
				r.within(1000, "the view", r.ready(r.join(home, 3)))
				r.want(d.questions.Load() > 0, "the index was never asked")
				r.want(time.Since(start) < 10*time.Second, "the view took %v", time.Since(start))
				r.wantEverywhere(beside, 7)
			})
		})
	}
}

func TestShutdownCancelsAQuestionToTheIndex(t *testing.T) {
	each(t, withWorkers, func(r *rig) {
		d := &indexedDisk{disk: r.disk}
		d.answering.set(takes[[]bool](forever))
		r.start(config{Store: d})
		r.join(home, 3)
		r.frame()
		start := time.Now()
		r.ok(r.Close())
		r.want(time.Since(start) == 0, "Close waited for %v", time.Since(start))
	})
}

func TestASaveThatRacesTheIndexsAnswerIsNotMissed(t *testing.T) {
	for invalidations := 1; invalidations <= 3; invalidations++ {
		t.Run(fmt.Sprint(invalidations), func(t *testing.T) {
			each(t, withWorkers, func(r *rig) {
				d := &indexedDisk{disk: r.disk}
				r.start(config{Store: d})
				r.warmUp()
				d.answering.set(takes[[]bool](3 * frameTime))
				r.join(home, 3)
				for n := range invalidations {
					r.frame()
					r.overwrite(beside, 7+n)
				}
				latest := 6 + invalidations
				r.within(100, "an edit", func() bool {
					return r.Edit(beside, func(p *plot) { r.want(p.n == latest, "the edit is of %d, want %d", p.n, latest) }) == nil
				})
				r.rest()
				r.wantEverywhere(beside, latest)
			})
		})
	}
}

// While a batch waits for the index, one of its chunks is fetched, edited, saved and let go.
func TestAnOldAnswerOfTheIndexBuriesNoEditOfOurOwn(t *testing.T) {
	each(t, withWorkers, func(r *rig) {
		d := &indexedDisk{disk: r.disk}
		r.start(config{Store: d})
		r.warmUp()
		d.answering.set(func(ctx context.Context, lacks []bool) error {
			if len(lacks) == 1 {
				return nil
			}
			return takes[[]bool](20*frameTime)(ctx, lacks)
		})
		r.join(home, 3)
		r.frame()
		target := at(3, 3)
		r.within(100, "the fetch", r.Fetch(target, func(plot, error) { r.edit(target) }).Done)
		r.ok(r.Flush(r.Context()))
		r.rest()
		r.wantEverywhere(target, 1)
	})
}

func TestALateAnswerOfTheIndexIsNotTakenForAnotherBatch(t *testing.T) {
	each(t, []kind{{0, 4}, {1, 4}}, func(r *rig) {
		d := &indexedDisk{disk: r.disk}
		d.put(far, 7)
		d.answering.set(takes[[]bool](5 * frameTime))
		r.start(config{Store: d})
		id := r.join(home, 0)
		r.frame()
		r.moveTo(id, far) // its load takes over the storage of the one that is cancelled
		r.rest()
		r.wantEverywhere(far, 7)
	})
}

func TestAChunkThatIsDeletedAfterTheIndexsAnswerIsGenerated(t *testing.T) {
	each(t, everyKind, func(r *rig) {
		d := &indexedDisk{disk: r.disk}
		for c := range around(home, 2).All() {
			d.put(c, 7)
		}
		d.answering.set(func(context.Context, []bool) error {
			for c := range around(home, 2).All() {
				d.deleted.Store(c, true)
			}
			return nil
		})
		r.begin(config{Store: d})
		r.want(r.mark(at(2, 2)) == 0 && r.last.Totals.Failed == 0, "%s", r.explain(base(at(2, 2))))
	})
}

func TestADamagedRecordInABatchIsNeverGenerated(t *testing.T) {
	each(t, everyKind, func(r *rig) {
		r.disk.write([]streaming.Record{{Pos: beside, Data: []byte("rubbish")}})
		r.start(config{Store: &indexedDisk{disk: r.disk}})
		r.warmUp()
		r.join(home, 3)
		r.want(r.frames(20).PendingCount == 1 && occurrences(r.source.calls(), base(beside)) == 0, "%s", r.explain(base(beside)))
		a := r.fetch(beside)
		r.within(r.loadTicks(), "the fetch", a.Done)
		r.wantErr(a.err, streaming.ErrCorrupt)
	})
}

func TestSavedChunksDoNotWaitBehindGeneration(t *testing.T) {
	for _, indexed := range []bool{false, true} {
		t.Run(fmt.Sprintf("indexed_%v", indexed), func(t *testing.T) {
			each(t, []kind{{0, 4}, {1, 4}}, func(r *rig) {
				c := config{}
				if indexed {
					c.Store = &indexedDisk{disk: r.disk}
				}
				r.disk.put(at(5, 5), 7)
				r.start(c)
				r.warmUp()
				r.source.during.set(takes[key](forever))
				r.join(home, 6)
				r.within(10, "the saved chunk", r.shows(at(5, 5), 7))
			})
		})
	}
}
