package fetch

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chunkstream/chunkstream/internal/property"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

var (
	errBroken = errors.New("broken")
	line      = space.NewShape(space.Vec{X: 1})
)

func at(x int) space.Address { return space.Address{Pos: space.Coord{X: int32(x)}} }

// bench is a pool on one page of a line. Its store has the chunks from 100 on. Reading
// gives a chunk's X, and generating gives ten times that.
type bench struct {
	*Pool[int]
	t *testing.T
	// during runs in each call of the user's code, for a question with its first chunk.
	during func(ctx context.Context, s stage, x int) error

	mu    sync.Mutex
	calls [collected][]int
}

func withBench(t *testing.T, workers int, indexed bool, test func(*bench)) {
	synctest.Test(t, func(t *testing.T) {
		b := &bench{t: t, during: func(context.Context, stage, int) error { return nil }}
		l := Loader[int]{
			Read: func(ctx context.Context, c space.Coord, _ bool) (int, bool, error) {
				return int(c.X), c.X >= 100, b.call(ctx, reading, c)
			},
			Generate: func(ctx context.Context, at space.Address) (int, error) {
				return 10 * int(at.Pos.X), b.call(ctx, generating, at.Pos)
			},
		}
		if indexed {
			l.Lacks = func(ctx context.Context, chunks []space.Coord, lacks []bool) error {
				for i, c := range chunks {
					lacks[i] = c.X < 100
				}
				return b.call(ctx, asking, chunks[0])
			}
		}
		ctx, cancel := context.WithCancel(t.Context())
		b.Pool = NewPool(ctx, l, line, 1, workers, true)
		defer func() {
			cancel()
			<-b.Stop()
		}()
		test(b)
	})
}

func (b *bench) call(ctx context.Context, s stage, c space.Coord) error {
	b.mu.Lock()
	b.calls[s] = append(b.calls[s], int(c.X))
	b.mu.Unlock()
	return b.during(ctx, s, int(c.X))
}

// holdUp makes one chunk's call wait until the result is closed, or the call is cancelled.
func (b *bench) holdUp(held stage, heldX int) chan struct{} {
	gate := make(chan struct{})
	b.during = func(ctx context.Context, s stage, x int) error {
		if s == held && x == heldX {
			select {
			case <-gate:
			case <-ctx.Done():
			}
		}
		return ctx.Err()
	}
	return gate
}

func (b *bench) start(mode Mode, order int64, xs ...int) {
	j := b.Begin(Terms{Mode: mode}, order)
	for _, x := range xs {
		b.Add(j, alone(line.Bit(at(x).Pos)), MaxLoads)
	}
	b.HandOver()
	synctest.Wait()
}

func (b *bench) end(x int) {
	j, i := b.Find(at(x))
	b.End(j, Only(i))
	synctest.Wait()
}

func (b *bench) promote(x int, order int64) bool {
	j, i := b.Find(at(x))
	return b.Promote(j, Only(i), j.Terms, order)
}

// take ends the loads that are ready, and returns them in the order in which they are given.
func (b *bench) take() (loads []Load[int]) {
	for range 2 { // the first may call in more workers
		synctest.Wait()
		b.Collect()
	}
	for j := b.Next(); j != nil; j = b.Next() {
		for i := range j.Ready().All() {
			loads = append(loads, j.Loads[i])
		}
		b.End(j, j.Ready())
	}
	return loads
}

func (b *bench) wantData(want ...int) {
	b.t.Helper()
	var got []int
	for _, l := range b.take() {
		if l.Err != nil {
			b.t.Errorf("chunk %d failed: %v", l.Bit, l.Err)
		}
		got = append(got, l.Data)
	}
	if !slices.Equal(got, want) {
		b.t.Fatalf("got %v, want %v", got, want)
	}
}

func (b *bench) wantCalls(s stage, want ...int) {
	b.t.Helper()
	if !slices.Equal(b.calls[s], want) {
		b.t.Fatalf("stage %d was called for %v, want %v", s, b.calls[s], want)
	}
}

func TestALoadGoesAsFarAsItsModeSays(t *testing.T) {
	want := map[Mode][2]Outcome{Whole: {Generated, Read}, ReadOnly: {NotStored, Read}, IfMissing: {Generated, Stored}}
	for _, workers := range []int{0, 2} {
		for _, indexed := range []bool{false, true} {
			withBench(t, workers, indexed, func(b *bench) {
				for mode, outcomes := range want {
					b.start(mode, 0, 1, 101)
					if workers == 0 {
						b.Work(func() bool { return true })
					}
					if got := b.take(); len(got) != 2 || [2]Outcome{got[0].Outcome, got[1].Outcome} != outcomes {
						b.t.Errorf("mode %d with %d workers gave %+v, want %v", mode, workers, got, outcomes)
					}
				}
				if indexed {
					b.wantCalls(reading, 101, 101, 101)
				}
			})
		}
	}
}

func TestWorkTakesOneStepAndThenOnlyAsManyAsItMay(t *testing.T) {
	withBench(t, 0, false, func(b *bench) {
		b.start(Whole, 0, 101, 102, 103)
		b.Work(func() bool { return false })
		b.wantData(101)
		b.Work(func() bool { return true })
		b.wantData(102, 103)
	})
}

func TestLoadsRunAndArriveByOrderAndReadsPassABusySource(t *testing.T) {
	withBench(t, 1, true, func(b *bench) {
		gate := b.holdUp(generating, 1)
		b.start(Whole, 50, 1)
		b.start(Whole, 70, 5, 106)
		b.start(Whole, 60, 2, 3, 4)
		b.wantData(106)
		if !b.promote(4, 1) || b.promote(2, 999) {
			b.t.Error("a promotion was refused, or a demotion made")
		}
		b.end(3)
		close(gate)
		b.wantData(40, 10, 20, 50)
		b.wantCalls(generating, 1, 4, 2, 5)
	})
}

func TestALoadCanBePromotedOrEndedWhileAnyStageOfItRuns(t *testing.T) {
	for s := range collected {
		withBench(t, 1, s != reading, func(b *bench) {
			gate := b.holdUp(s, 1)
			b.start(Whole, 50, 1, 2, 3)
			b.promote(1, 20)
			b.promote(3, 10)
			close(gate)
			b.wantData(30, 10, 20)
			if calls := b.calls[generating]; len(calls) != 3 {
				b.t.Errorf("stage %d: the source was called for %v", s, calls)
			}
		})
		withBench(t, 1, s != reading, func(b *bench) {
			gate := b.holdUp(s, 1)
			b.start(Whole, 50, 1, 2)
			b.end(1)
			if s == asking { // the question is also another load's, so it goes on
				close(gate)
			}
			b.wantData(20)
			if b.Len()+b.Abandoned() > 0 {
				b.t.Errorf("stage %d: %d loads are open, and %d abandoned", s, b.Len(), b.Abandoned())
			}
		})
	}
}

func TestTheLateResultOfAnEndedLoadReachesNoOtherLoad(t *testing.T) {
	for s := range collected {
		withBench(t, 1, s != reading, func(b *bench) {
			gate := make(chan struct{})
			b.during = func(_ context.Context, in stage, x int) error {
				if in == s && x == 1 {
					<-gate
				}
				return nil
			}
			b.start(Whole, 0, 1)
			b.end(1)
			if s != asking && b.Abandoned() != 1 {
				b.t.Errorf("stage %d: %d loads are abandoned", s, b.Abandoned())
			}
			b.start(Whole, 0, 101) // in the same job, recycled
			close(gate)
			b.wantData(101)
		})
	}
}

func TestAnErrorAPanicOrAnExitFailsOneLoadAndNoQuestionFailsAny(t *testing.T) {
	for name, fail := range map[string]func() error{
		"error": func() error { return errBroken },
		"panic": func() error { panic(errBroken) },
		"exit": func() error {
			runtime.Goexit()
			return nil
		},
	} {
		for s := range collected {
			withBench(t, 1, s != reading, func(b *bench) {
				b.during = func(_ context.Context, in stage, x int) error {
					if in == s && x == 1 {
						return fail()
					}
					return nil
				}
				b.start(Whole, 0, 1, 2, 103)
				got := b.take()
				if len(got) != 3 || (got[0].Err == nil) != (s == asking) || got[0].Outcome.HasData() != (s == asking) || got[1].Data != 20 || got[2].Data != 103 {
					b.t.Errorf("%s in stage %d gave %+v", name, s, got)
				}
			})
		}
	}
}

func TestAnIncompleteLoadHasBothItsContentAndItsError(t *testing.T) {
	withBench(t, 1, true, func(b *bench) {
		b.during = func(_ context.Context, s stage, _ int) error {
			return map[stage]error{generating: Incomplete{errBroken}}[s]
		}
		b.start(Whole, 0, 1)
		if got := b.take()[0]; got.Data != 10 || got.Outcome != Generated || !errors.Is(got.Err, errBroken) {
			b.t.Errorf("got %+v", got)
		}
	})
}

func TestStopWaitsForTheSourceAndBeginsNoOtherLoad(t *testing.T) {
	withBench(t, 1, true, func(b *bench) {
		gate := b.holdUp(generating, 1)
		b.start(Whole, 0, 1, 2)
		exited := b.Stop()
		synctest.Wait()
		select {
		case <-exited:
			b.t.Error("the pool has exited while its source runs")
		default:
		}
		close(gate)
		<-exited
		b.wantCalls(generating, 1)
	})
}

func TestThePaceFollowsTheLoads(t *testing.T) {
	withBench(t, 2, true, func(b *bench) {
		b.during = func(_ context.Context, s stage, _ int) error {
			time.Sleep(map[stage]time.Duration{generating: time.Millisecond}[s])
			return nil
		}
		b.SetTimed(true)
		b.start(Whole, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10)
		before := b.PerLoad()
		time.Sleep(5 * time.Millisecond)
		if got := b.take(); len(got) != 10 || got[9].Took != time.Millisecond || before != unknownPace || b.PerLoad() != time.Millisecond {
			b.t.Errorf("the pace went from %v to %v over %+v", before, b.PerLoad(), got)
		}
	})
}

// The workers run beside the caller here, which is for the race detector.
func TestAnyMixOfStartsPromotionsAndEndsGivesEachOpenLoadItsOwnResult(t *testing.T) {
	r := rand.New(rand.NewPCG(uint64(property.Seed(t)), 0))
	for range property.Parameters(t, 40).MinSuccessfulTests {
		withBench(t, 1+r.IntN(3), r.IntN(2) == 0, func(b *bench) {
			slow := 1 + r.IntN(30)
			b.during = func(ctx context.Context, s stage, x int) error {
				if (x+int(s))%slow == 0 {
					time.Sleep(time.Duration(x%7) * time.Millisecond)
				}
				return ctx.Err()
			}
			open := map[int]bool{}
			check := func() {
				for _, l := range b.take() {
					x := int(l.Bit)
					if want := map[bool]int{true: x, false: 10 * x}[x >= 100]; !open[x] || l.Data != want || l.Err != nil {
						b.t.Fatalf("chunk %d, open: %v, got %+v", x, open[x], l)
					}
					delete(open, x)
				}
			}
			for range 200 {
				x := 80 + r.IntN(40)
				j, i := b.Find(at(x))
				if (j != nil) != open[x] || b.Len() != len(open) {
					b.t.Fatalf("chunk %d is found: %v; %d loads, want %d", x, j != nil, b.Len(), len(open))
				}
				switch n := r.IntN(10); {
				case n == 0:
					time.Sleep(time.Millisecond)
					check()
				case n == 1:
					b.Collect()
				case n < 4:
					b.HandOver()
				case j == nil:
					j = b.Joinable(Terms{})
					if j == nil {
						j = b.Begin(Terms{}, r.Int64N(100))
					}
					b.Add(j, alone(x), MaxLoads)
					open[x] = true
				case n < 8:
					b.Promote(j, Only(i)|j.Open()&Set(r.Uint64()), j.Terms, r.Int64N(100))
				default:
					b.End(j, Only(i))
					delete(open, x)
				}
			}
			b.HandOver()
			time.Sleep(time.Second)
			check()
			if len(open)+b.Abandoned()+len(b.All()) > 0 {
				b.t.Fatalf("%v never ended; %d are abandoned, and %d jobs left", open, b.Abandoned(), len(b.All()))
			}
		})
	}
}

func alone(bit int) *space.Mask {
	var m space.Mask
	m.Set(bit)
	return &m
}
