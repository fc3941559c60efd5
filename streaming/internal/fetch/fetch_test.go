package fetch

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
)

var errBroken = errors.New("broken")

// newLoader's store has the negative keys. Its source waits at the gate, if there is one.
func newLoader(gate chan struct{}, began func(context.Context, int)) Loader[int, int] {
	return Loader[int, int]{
		Read: func(_ context.Context, k int, _ bool) (int, bool, error) {
			if k == -13 {
				return 0, false, errBroken
			}
			return k, k < 0, nil
		},
		Generate: func(ctx context.Context, k int) (int, error) {
			if k == 13 {
				panic(errBroken)
			}
			if gate != nil {
				began(ctx, k)
				<-gate
			}
			return 10 * k, nil
		},
	}
}

func TestALoadGoesAsFarAsItsModeSays(t *testing.T) {
	l := newLoader(nil, nil)
	for _, c := range []struct {
		key  int
		mode Mode
		want Result[int]
	}{
		{-1, Whole, Result[int]{Data: -1, Outcome: Read}},
		{1, Whole, Result[int]{Data: 10, Outcome: Generated}},
		{-1, ReadOnly, Result[int]{Data: -1, Outcome: Read}},
		{1, ReadOnly, Result[int]{Outcome: NotStored}},
		{-1, IfMissing, Result[int]{Outcome: Stored}},
		{1, IfMissing, Result[int]{Data: 10, Outcome: Generated}},
		{-13, Whole, Result[int]{Err: errBroken}},
		{13, Whole, Result[int]{Err: errBroken}},
	} {
		got := l.Load(t.Context(), c.key, c.mode)
		if !errors.Is(got.Err, c.want.Err) || got.Outcome != c.want.Outcome || c.want.Data != 0 && got.Data != c.want.Data {
			t.Errorf("key %d in mode %d gave %+v, want %+v", c.key, c.mode, got, c.want)
		}
	}
}

// busyPool has one worker, which is held up generating key 1.
type busyPool struct {
	*Pool[int, int]
	gate  chan struct{}
	began []int
	first context.Context
}

func withBusyPool(t *testing.T, test func(*testing.T, *busyPool)) {
	synctest.Test(t, func(t *testing.T) {
		p := &busyPool{gate: make(chan struct{})}
		p.Pool = NewPool(t.Context(), newLoader(p.gate, func(ctx context.Context, k int) {
			if p.began = append(p.began, k); k == 1 {
				p.first = ctx
			}
		}), 1)
		defer p.Stop()
		p.Start(1, Whole, 50)
		synctest.Wait()
		test(t, p)
	})
}

func (p *busyPool) results() (data []int) {
	synctest.Wait()
	p.Collect()
	for j := p.Next(); j != nil; j = p.Next() {
		data = append(data, j.Data)
		p.End(j)
	}
	return data
}

func TestJobsRunAndArriveByOrderAndReadsPassABusySource(t *testing.T) {
	withBusyPool(t, func(t *testing.T, p *busyPool) {
		for _, k := range []int{2, 3, 4, 5, -6} {
			p.Start(k, Whole, int64(10*k+40))
		}
		if got := p.results(); !slices.Equal(got, []int{-6}) {
			t.Errorf("while the source is busy, got %v", got)
		}
		p.Promote(p.Find(4), 1)
		p.Promote(p.Find(2), 999) // no demotion
		p.End(p.Find(3))
		close(p.gate)
		if got := p.results(); !slices.Equal(got, []int{40, 10, 20, 50}) || !slices.Equal(p.began, []int{1, 4, 2, 5}) || p.Len()+p.Abandoned() > 0 {
			t.Errorf("began %v and got %v, with %d and %d jobs left", p.began, got, p.Len(), p.Abandoned())
		}
	})
}

func TestAnEndedJobIsCancelledAndItsLateResultThrownAway(t *testing.T) {
	withBusyPool(t, func(t *testing.T, p *busyPool) {
		derived, cancel := context.WithCancel(p.first)
		defer cancel()
		p.End(p.Find(1))
		if <-derived.Done(); p.first.Err() == nil || p.Abandoned() != 1 {
			t.Errorf("its context says %v, and %d are abandoned", p.first.Err(), p.Abandoned())
		}
		p.Start(1, Whole, 0)
		close(p.gate)
		if got := p.results(); !slices.Equal(got, []int{10}) || p.Abandoned() != 0 {
			t.Errorf("got %v, and %d are abandoned", got, p.Abandoned())
		}
	})
}

func TestStopWaitsForTheSourceAndBeginsNoOtherJob(t *testing.T) {
	withBusyPool(t, func(t *testing.T, p *busyPool) {
		p.Start(2, Whole, 0)
		exited := p.Stop()
		synctest.Wait()
		select {
		case <-exited:
			t.Error("the pool has exited while its source runs")
		default:
		}
		close(p.gate)
		if <-exited; len(p.began) != 1 {
			t.Errorf("began %v", p.began)
		}
	})
}

func TestRetriesComeDueOnceAfterAWaitThatDoublesUpToItsLimit(t *testing.T) {
	r := Retries[string]{BackOff: BackOff{First: 2, Most: 8}}
	for _, k := range []string{"again", "once", "forgotten"} {
		r.Fail(k, errBroken, 0)
	}
	r.Forget("forgotten")
	due := map[string][]int64{}
	for now := range int64(25) {
		for k, ok := r.NextDue(now); ok; k, ok = r.NextDue(now) {
			if due[k] = append(due[k], now); k == "again" {
				r.Fail(k, errBroken, now)
			}
		}
	}
	if len(due) != 2 || !slices.Equal(due["once"], []int64{2}) || !slices.Equal(due["again"], []int64{2, 6, 14, 22}) {
		t.Errorf("due at %v", due)
	}
	if r.Len() != 2 || r.Find("again").Attempts != 5 || r.After(1000) != 8 {
		t.Errorf("%d failures are kept, one is %+v, and the longest wait is %d", r.Len(), r.Find("again"), r.After(1000))
	}
}
