package stages_test

import (
	"context"
	"errors"
	"math"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/stages"
)

var (
	columns = streaming.Grid{ChunkSize: streaming.Vec3{X: 16, Z: 16}}
	one     = streaming.Coord{X: 1, Y: 1, Z: 1}
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err, kind error, words ...string) {
	t.Helper()
	for _, w := range words {
		if !errors.Is(err, kind) || !strings.Contains(err.Error(), w) {
			t.Errorf("got error %v; want %v, with %q", err, kind, w)
		}
	}
}

// threeStages is a world of columns with three stages of reach 1.
func threeStages(t testing.TB, cache int, visit func(context.Context, int, streaming.Coord) error) *stages.Pipeline[uint64] {
	config := hashWorld{grid: columns, reaches: []streaming.Coord{one, one, one}}.config(visit)
	config.Cache = cache
	p, err := stages.New(config)
	must(t, err)
	return p
}

func TestLoadsAtOnceShareEachResultWhateverTheCache(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var runs [4]atomic.Int32
		start := make(chan struct{})
		p := threeStages(t, 1, func(_ context.Context, step int, _ streaming.Coord) error {
			<-start
			runs[step].Add(1)
			return nil
		})
		var wg sync.WaitGroup
		for range 16 {
			wg.Go(func() {
				if _, err := p.Load(t.Context(), streaming.Coord{}); err != nil {
					t.Error(err)
				}
			})
		}
		synctest.Wait()
		close(start)
		wg.Wait()
		// Each load gets a last result of its own, which it may edit.
		for step, want := range []int32{7 * 7, 5 * 5, 3 * 3, 16} {
			if got := runs[step].Load(); got != want {
				t.Errorf("step %d ran %d times, want %d", step, got, want)
			}
		}
	})
}

func TestCancellingTheLoadThatComputesOrOneThatWaitsFailsNoOther(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var hung atomic.Bool
		p := threeStages(t, 0, func(ctx context.Context, _ int, _ streaming.Coord) error {
			if hung.CompareAndSwap(false, true) {
				<-ctx.Done()
			}
			return ctx.Err()
		})
		load := func() (cancel func(), done chan error) {
			ctx, cancel := context.WithCancel(t.Context())
			done = make(chan error, 1)
			go func() { _, err := p.Load(ctx, streaming.Coord{}); done <- err }()
			synctest.Wait()
			return cancel, done
		}
		cancelFirst, first := load()
		cancelWaiter, waiter := load()
		_, patient := load()
		cancelWaiter()
		wantError(t, <-waiter, context.Canceled, "")
		cancelFirst()
		wantError(t, <-first, context.Canceled, "")
		must(t, <-patient)
	})
}

func TestFailureNamesItsStepAndChunkAndIsNotRemembered(t *testing.T) {
	t.Parallel()
	for failing, name := range []string{"the base", "Stages[0]", "Stages[1]"} {
		err := errMishap
		p := threeStages(t, 0, func(_ context.Context, step int, c streaming.Coord) error {
			if step == failing && c == (streaming.Coord{X: 1}) {
				return err
			}
			return nil
		})
		_, got := p.Load(t.Context(), streaming.Coord{})
		wantError(t, got, errMishap, name+" at chunk (1, 0, 0)")
		err = nil
		_, got = p.Load(t.Context(), streaming.Coord{})
		must(t, got)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	t.Parallel()
	base := streaming.SourceFunc[int](func(context.Context, streaming.Coord) (int, error) { return 1, nil })
	peek := func(_ context.Context, c streaming.Coord, before func(streaming.Coord) int) (int, error) {
		return before(streaming.Coord{X: c.X + 2}), nil
	}
	reaching := func(reach streaming.Coord) []stages.Stage[int] { return []stages.Stage[int]{{Reach: reach, Run: peek}} }
	for says, config := range map[string]stages.Config[int]{
		"Base is nil":     {},
		"Cache is -1":     {Base: base, Cache: -1},
		"Stages[0].Run":   {Base: base, Stages: []stages.Stage[int]{{}}},
		"Stages[0].Reach": {Base: base, Stages: reaching(streaming.Coord{Y: -1})},
		"chunk size":      {Base: base, Grid: streaming.Grid{ChunkSize: streaming.Vec3{X: math.NaN()}}},
	} {
		_, err := stages.New(config)
		wantError(t, err, streaming.ErrInvalid, says)
	}
	_, err := stages.New(stages.Config[int]{Base: base, Stages: reaching(streaming.Coord{X: math.MaxInt32, Z: math.MaxInt32})})
	wantError(t, err, streaming.ErrLimit, "65536")

	p, err := stages.New(stages.Config[int]{Grid: columns, Base: base, Stages: reaching(one)})
	must(t, err)
	_, err = p.Load(t.Context(), streaming.Coord{})
	wantError(t, err, streaming.ErrInvalid, "Stages[0]", "(2, 0, 0)", "Reach")
	_, err = p.Load(t.Context(), streaming.Coord{Y: 1})
	wantError(t, err, streaming.ErrInvalid, "outside the grid")
	_, err = new(stages.Pipeline[int]).Load(t.Context(), streaming.Coord{})
	wantError(t, err, streaming.ErrInvalid, "stages.New")
}
