package stages_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
)

// runsPerChunk fills a radius of 16 on columns and then walks 100 chunks. It returns
// how often a step ran for each chunk that needs it, for the step where that is worst.
func runsPerChunk(t testing.TB, workers, cache int) float64 {
	const radius, walk = 16, 100
	var runs [4]atomic.Int64
	p := threeStages(t, cache, func(_ context.Context, step int, _ streaming.Coord) error {
		runs[step].Add(1)
		return nil
	})
	tracker, err := streaming.NewTracker(columns)
	must(t, err)
	player, err := tracker.Add(streaming.Loader{Radius: radius})
	must(t, err)
	s, err := streaming.NewStreamer(tracker, streaming.Config[uint64]{Source: p, Workers: workers, Budget: 64})
	must(t, err)
	for x := range walk + 1 {
		must(t, tracker.Move(player, streaming.Vec3{X: float64(16 * x)}))
		for tracker.Update(); s.Tick().Stats.State != streaming.Idle; {
			time.Sleep(20 * time.Microsecond)
		}
	}
	must(t, s.Close())
	worst := 0.0
	for step := range runs {
		width := 2*(radius+3-step) + 1
		worst = max(worst, float64(runs[step].Load())/float64(width*(width+walk)))
	}
	return worst
}

func TestWalkRunsEachStepOnceForEachChunk(t *testing.T) {
	t.Parallel()
	// The smaller cache holds the edge of the explored world, and little else.
	for _, cache := range []int{0, 1024} {
		if got := runsPerChunk(t, 0, cache); got != 1 {
			t.Errorf("with a cache of %d, a step ran %.3f times for each chunk", cache, got)
		}
	}
}

// BenchmarkStageRuns counts work, so it ignores b.N: run it with -benchtime 1x.
func BenchmarkStageRuns(b *testing.B) {
	for _, cache := range []int{0, 1024, 512, 256, 1} {
		name := fmt.Sprint("cache=", cache)
		if cache == 0 {
			name = "cache=default"
		}
		b.Run(name, func(b *testing.B) { b.ReportMetric(runsPerChunk(b, 8, cache), "runs/chunk") })
	}
}
