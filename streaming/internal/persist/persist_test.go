package persist

import (
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chunkstream/chunkstream/internal/property"
	"github.com/chunkstream/chunkstream/streaming/internal/fetch"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

var errRefused, errOdd = errors.New("refused"), errors.New("odd")

// at returns a chunk by its number.
func at(k int) space.Coord { return space.Coord{X: int32(k)} }

func chunksAt(keys []int) (chunks []space.Coord) {
	for _, k := range keys {
		chunks = append(chunks, at(k))
	}
	return chunks
}

// world is chunks whose content is the number of their last edit, and a store for them.
type world struct {
	*Edits
	t           *testing.T
	content     map[int]int
	edits       [][]int // the chunks of each
	unencodable int
	now         int64

	mu     sync.Mutex
	stored map[int]int
	calls  int
	fail   func(keys []int) error
	delay  time.Duration
}

func withWorld(t *testing.T, test func(*world)) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{t: t, content: map[int]int{}, stored: map[int]int{}, edits: [][]int{nil}, unencodable: -1}
		w.Edits = New(Config{
			Encode: w.encode, Save: w.save, Refusal: func(err error) bool { return errors.Is(err, errRefused) },
			AutosaveTicks: 5, BackOff: fetch.BackOff{First: 2, Most: 4},
		})
		defer w.Interrupt()
		test(w)
	})
}

func (w *world) encode(pos space.Coord) ([]byte, error) {
	k := int(pos.X)
	if k == w.unencodable {
		panic(errOdd)
	}
	return []byte(strconv.Itoa(w.content[k])), nil
}

func (w *world) save(ctx context.Context, batch []Record) error {
	w.mu.Lock()
	fail, delay := w.fail, w.delay
	w.calls++
	w.mu.Unlock()
	select {
	case <-time.After(delay):
	case <-ctx.Done():
		return ctx.Err()
	}
	var keys []int
	for _, r := range batch {
		keys = append(keys, int(r.Pos.X))
	}
	if fail != nil && fail(keys) != nil {
		return fail(keys)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(batch) > MaxGroup || len(slices.Compact(slices.Sorted(slices.Values(keys)))) != len(keys) {
		w.t.Errorf("a batch of %d is too large, or holds a chunk twice", len(batch))
	}
	for _, r := range batch {
		edit, _ := strconv.Atoi(string(r.Data))
		if edit < w.stored[int(r.Pos.X)] {
			w.t.Errorf("chunk %d went back from edit %d to %d", int(r.Pos.X), w.stored[int(r.Pos.X)], edit)
		}
		w.stored[int(r.Pos.X)] = edit
	}
	// A crash now must find each transaction whole or not at all.
	for edit, chunks := range w.edits {
		has := func(k int) bool { return w.stored[k] >= edit }
		if slices.ContainsFunc(chunks, has) && slices.ContainsFunc(chunks, func(k int) bool { return !has(k) }) {
			w.t.Errorf("transaction %d is torn", edit)
		}
	}
	return nil
}

func (w *world) set(delay time.Duration, fail func([]int) error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.delay, w.fail = delay, fail
}

func refusing(k int, err error) func([]int) error {
	return func(keys []int) error { return map[bool]error{true: err}[slices.Contains(keys, k)] }
}

func span(from, n int) (keys []int) {
	for i := range n {
		keys = append(keys, from+i)
	}
	return keys
}

// edit changes some chunks in one transaction.
func (w *world) edit(keys ...int) error {
	if err := w.Prepare(chunksAt(keys), 1000); err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, k := range keys {
		w.content[k] = len(w.edits)
	}
	w.edits = append(w.edits, keys)
	w.MarkAll(chunksAt(keys))
	return nil
}

func (w *world) editEach(keys ...int) {
	for _, k := range keys {
		_ = w.edit(k) // one chunk alone always fits its group
	}
}

// ticks takes a millisecond for each.
func (w *world) ticks(n int) {
	for range n {
		w.now++
		w.Collect()
		w.Tick(w.now, false, func() bool { return true })
		time.Sleep(time.Millisecond)
		synctest.Wait()
	}
}

func (w *world) flush(want error, unsaved int) {
	w.t.Helper()
	if err := w.Flush(context.Background()); !errors.Is(err, want) || w.Len() != unsaved {
		w.t.Fatalf("the flush gave %v and left %d unsaved, want %v and %d", err, w.Len(), want, unsaved)
	}
	if synctest.Wait(); unsaved == 0 && !maps.Equal(w.stored, w.content) {
		w.t.Fatal("the store does not have the last edits")
	}
}

func TestNoMixOfTransactionsFaultsAndFlushesTearsOrLosesAnEdit(t *testing.T) {
	r := rand.New(rand.NewPCG(uint64(property.Seed(t)), 0))
	for range property.Parameters(t, 20).MinSuccessfulTests {
		withWorld(t, func(w *world) {
			flushes := map[*Flush]map[int]int{}
			for range 80 {
				switch k := r.IntN(40) * 15; r.IntN(10) {
				case 0, 1, 2:
					_ = w.edit(span(k, []int{1, 2, 20, 150, MaxGroup}[r.IntN(5)])...) // a refused one changes nothing
				case 3:
					w.Hurry(at(k))
				case 4:
					down := func([]int) error { return syscall.EIO }
					w.set(time.Duration(r.IntN(4))*time.Millisecond, []func([]int) error{nil, nil, down, refusing(k, errRefused), refusing(k, errOdd)}[r.IntN(5)])
					w.unencodable = []int{-1, -1, k}[r.IntN(3)]
				case 5:
					flushes[w.StartFlush()] = maps.Clone(w.content)
				default:
					w.ticks(1)
				}
				w.checkPromises(flushes)
			}
			w.set(0, nil)
			w.unencodable = -1
			w.ticks(60)
			if w.checkPromises(flushes); !w.Idle() || len(flushes) > 0 || w.Err() != nil {
				w.t.Fatalf("once mended, %d chunks and %d flushes are left: %v", w.Len(), len(flushes), w.Err())
			}
			w.flush(nil, 0)
		})
	}
}

// checkPromises holds the store to what Has and the finished flushes say, and forgets those.
func (w *world) checkPromises(flushes map[*Flush]map[int]int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for k, edit := range w.content {
		if !w.Has(at(k)) && w.stored[k] != edit {
			w.t.Fatalf("chunk %d counts as saved, and the store lacks edit %d", k, edit)
		}
	}
	maps.DeleteFunc(flushes, func(f *Flush, promised map[int]int) bool {
		done, err := f.Done()
		for k, edit := range promised {
			if done && err == nil && w.stored[k] < edit {
				w.t.Fatalf("a flush succeeded without edit %d of chunk %d", edit, k)
			}
		}
		return done
	})
}

func TestARefusalIsBisectedAndAnOutageIsNot(t *testing.T) {
	down := func(err error) func([]int) error { return func([]int) error { return err } }
	for name, c := range map[string]struct {
		fail               func([]int) error
		delay              time.Duration
		err                error
		unsaved, mostCalls int
	}{
		"a refusal":                   {refusing(40, errRefused), 0, errRefused, 1, 16},
		"an unexplained refusal":      {refusing(40, errOdd), 0, errOdd, 1, 17},
		"a system error of one chunk": {refusing(0, syscall.EIO), 0, syscall.EIO, 1, 17},
		"an unexplained outage":       {down(errOdd), 0, errOdd, 100, 3},
		"a full disk":                 {down(syscall.ENOSPC), 0, syscall.ENOSPC, 100, 3},
		"time-outs":                   {down(errOdd), time.Minute, errOdd, 100, 2},
	} {
		t.Run(name, func(t *testing.T) {
			withWorld(t, func(w *world) {
				w.set(c.delay, c.fail)
				w.editEach(span(0, 100)...)
				w.flush(c.err, c.unsaved)
				if k := slices.MinFunc(slices.Collect(w.All()), space.Coord.Compare); w.calls > c.mostCalls || w.Down() != (c.unsaved > 1) || !errors.Is(w.ErrFor(k), c.err) {
					w.t.Errorf("%d calls, down: %v, chunk %v: %v", w.calls, w.Down(), k, w.ErrFor(k))
				}
				w.set(0, nil)
				w.flush(nil, 0)
			})
		})
	}
}

func TestAnOutageIsRetriedWithAGrowingWait(t *testing.T) {
	withWorld(t, func(w *world) {
		w.set(0, func([]int) error { return syscall.EIO })
		w.editEach(1)
		if w.ticks(4); w.calls > 0 {
			w.t.Error("saved before the autosave")
		}
		if w.ticks(50); w.calls < 8 || w.calls > 13 {
			w.t.Errorf("%d tries in 50 ticks, want about one in five", w.calls)
		}
	})
}

func TestAGroupThatCannotBeEncodedStaysWholeAndHoldsUpNoOther(t *testing.T) {
	withWorld(t, func(w *world) {
		w.unencodable = 2
		_ = w.edit(1, 2)
		w.editEach(3)
		w.flush(errOdd, 2)
		if got := w.Discard(at(1)); len(got) != 2 || w.Err() != nil || len(w.stored) != 1 {
			w.t.Errorf("discarded %v, with error %v and store %v", got, w.Err(), w.stored)
		}
	})
}

func TestAChainIsBoundedAndDiscardedWholeButNotWhileItIsWritten(t *testing.T) {
	withWorld(t, func(w *world) {
		w.set(time.Hour, nil)
		var err error
		for k := 0; err == nil && k < 10_000; k += 200 {
			err = w.edit(span(k, 201)...)
		}
		if !errors.Is(err, ErrChain) {
			w.t.Fatalf("an endless chain gave %v", err)
		}
		flush := w.StartFlush()
		if w.ticks(1); w.Discard(at(1000)) != nil {
			w.t.Fatal("a chain was discarded while it was being written")
		}
		w.Interrupt()
		synctest.Wait()
		if done, err := flush.Done(); !done || !errors.Is(err, context.Canceled) {
			w.t.Errorf("the interrupted flush is done: %v, with %v", done, err)
		}
		if got := w.Discard(at(1000)); len(got) != len(w.content) || w.Len() != 0 {
			w.t.Errorf("discarded %d of %d", len(got), len(w.content))
		}
	})
}

func TestAnInterruptAlsoStopsASaveThatHasYetToBegin(t *testing.T) {
	withWorld(t, func(w *world) {
		w.set(time.Hour, nil)
		w.editEach(1)
		ctx, cancel := context.WithCancel(context.Background())
		cancel()
		_ = w.Flush(ctx)
		w.Interrupt()
		if time.Sleep(2 * time.Hour); w.Discard(at(1)) == nil || len(w.stored) > 0 {
			w.t.Error("the save went ahead")
		}
	})
}

func TestAChunkStaysUnsavedWhileANewerRecordOfItIsWithTheSaver(t *testing.T) {
	withWorld(t, func(w *world) {
		w.editEach(1)
		w.Hurry(at(1))
		w.ticks(1) // the store has it, and no tick has heard so
		w.set(0, refusing(1, errRefused))
		w.editEach(1)
		w.flush(errRefused, 1)
	})
}

func TestAGeneratedMarkNeverHidesAnEdit(t *testing.T) {
	withWorld(t, func(w *world) {
		w.editEach(1)
		w.MarkGenerated(at(1))
		w.MarkGenerated(at(2))
		w.MarkGenerated(at(3))
		w.editEach(3)
		if !w.Edited(at(1)) || w.Edited(at(2)) || !w.Has(at(2)) || !w.Edited(at(3)) {
			w.t.Errorf("edited: %v, %v and %v", w.Edited(at(1)), w.Edited(at(2)), w.Edited(at(3)))
		}
	})
}
