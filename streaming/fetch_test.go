package streaming_test

import (
	"context"
	"encoding/json"
	"testing"

	. "github.com/chunkstream/chunkstream/streaming"
)

func (s *testStore) put(c Coord, edits int) {
	noError(s.Save(context.Background(), []Record{{Pos: c, Data: must(json.Marshal(content{Pos: c, Edits: edits}))}}))
}

func TestFetchNeedsNoSlotAndMayEdit(t *testing.T) {
	t.Parallel()
	for _, workers := range []int{0, 2} {
		withStore(t, Config[content]{Slots: LRU(100), Workers: workers}, func(t *testing.T, r *rig, store *testStore) {
			r.SetPaused(true)
			r.forget()
			answers := 0
			for _, c := range []Coord{at(90, 0, 0), at(90, 0, 0), at(3, 3, 3), {}} {
				request := r.Fetch(c, func(v content, err error) {
					answers++
					ok(t, err)
					equal(t, "content", v.Pos, c)
					r.edit(c)
				})
				equal(t, "done at once", request.Done(), false)
			}
			r.Fetch(at(91, 0, 0), func(content, error) { t.Error("a cancelled fetch was answered") }).Cancel()
			r.frames(2)
			equal(t, "answers and drops", [2]int{answers, r.drops()}, [2]int{4, 0})
			wantErr(t, r.Edit(at(90, 0, 0), func(*content) {}), ErrNotResident)
			ok(t, r.Flush(t.Context()))
			equal(t, "saved", store.edits(), map[Coord]int{at(90, 0, 0): 2, at(3, 3, 3): 1, {}: 1})
			equal(t, "afterwards", r.Explain(at(90, 0, 0)).Residency, Absent)
		})
	}
}

func TestInvalidateReplacesAChunkInUseWithoutAGap(t *testing.T) {
	t.Parallel()
	for _, workers := range []int{0, 2} {
		withStore(t, Config[content]{Workers: workers}, func(t *testing.T, r *rig, store *testStore) {
			inUse, cached, unsaved := at(3, 0, 0), at(-3, 0, 0), at(2, 0, 0)
			r.moveTo(at(2, 0, 0))
			r.settle()
			r.edit(unsaved)
			r.frame()
			r.forget()
			for _, c := range []Coord{inUse, cached, unsaved, at(99, 0, 0)} {
				store.put(c, 7)
				r.Invalidate(c)
			}
			wantErr(t, r.Edit(inUse, func(*content) {}), ErrStale)
			for range 4 {
				r.wantState(r.frame(), Idle, StallNone)
			}
			equal(t, "edits", [2]int{r.editsOf(inUse), r.editsOf(unsaved)}, [2]int{7, 1})
			equal(t, "changes", r.changes, []Change{{Kind: ChunkEdited, Pos: inUse}})
			equal(t, "put and dropped", [3]any{r.puts(), r.drops(), r.sink.has(cached)}, [3]any{[]Coord{inUse}, 1, false})
			r.edit(inUse)
		})
	}
}

func TestInvalidateDistrustsALoadUnderWayAndRetriesAFailedOne(t *testing.T) {
	t.Parallel()
	withStore(t, Config[content]{Workers: 2}, func(t *testing.T, r *rig, store *testStore) {
		far := at(50, 0, 0)
		must(r.tracker.Add(Loader{Pos: mid(far)}))
		r.frame() // the worker has its result by now
		store.put(far, 7)
		r.Invalidate(far)
		r.settle()
		equal(t, "edits", r.editsOf(far), 7)

		store.records[far] = []byte("{")
		r.Invalidate(far)
		r.frames(3)
		equal(t, "the old content stays", r.editsOf(far), 7)
		wantErr(t, r.Explain(far).Err, ErrCorrupt)
		store.put(far, 8)
		equal(t, "failed", r.frames(12).Failed, 0)
		equal(t, "edits after the retry", r.editsOf(far), 8)
	})
}

func TestAHintReportsItsProgress(t *testing.T) {
	t.Parallel()
	s := newServer(t, Grid{}, Config[int32]{Budget: 20})
	hint := must(s.PreloadView(Hint{Radius: 1}))
	for _, want := range []int{0, 20, 27} {
		done, total := hint.Progress()
		equal(t, "progress", [3]any{done, total, hint.Done()}, [3]any{want, 27, want == 27})
		s.frame()
	}
	hint.Cancel()
	ok(t, hint.Err())
}
