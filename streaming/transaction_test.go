package streaming_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	. "github.com/chunkstream/chunkstream/streaming"
)

// runTransactions moves items between chunks, so that their sum stays 0, and looks at
// the store after every batch as a restart after a crash would.
func runTransactions(c Config[content], ops []op) {
	store, want, torn := &testStore{}, map[Coord]int{}, ""
	// Every edit also adds to the chunk's Call, which so numbers its versions.
	newest, stored := map[Coord]int{}, map[Coord]int{}
	store.saved = func(batch []Record) {
		sum := 0
		for _, r := range batch {
			v := must((&testCodec{}).Decode(r.Data))
			if v.Call < newest[r.Pos] || len(batch) > MaxEditAll {
				torn = fmt.Sprintf("an old version of %v, or a batch of %d", r.Pos, len(batch))
			}
			newest[r.Pos] = v.Call
			stored[r.Pos] = v.Edits
		}
		for _, items := range stored {
			sum += items
		}
		if sum != 0 {
			torn = fmt.Sprintf("after a batch of %d the store holds %d items too many", len(batch), sum)
		}
	}
	codec := &testCodec{}
	tracker, id := started(usual(Coord{}))
	c.Source = SourceFunc[content](func(_ context.Context, c Coord) (content, error) { return content{Pos: c}, nil })
	c.Store, c.Codec, c.Budget, c.AutosaveTicks, c.RetryTicks, c.MaxRetryTicks = store, codec, 400, 3+len(ops)%20, 1, 2
	s := must(NewStreamer(tracker, c))
	defer func() { store.hold(false); _ = s.Close() }()
	for _, o := range ops {
		switch kind := o.Kind % 16; {
		case kind < 8:
			var group []Coord
			for info := range s.Chunks(cube(o.coord(), int32(1+o.N%4))) {
				if info.Residency == Resident && (o.N%3 == 0 || (int(info.Pos.X+3*info.Pos.Z)+o.Who)%9 == 0) {
					group = append(group, info.Pos)
				}
			}
			group = group[:min(len(group), MaxEditAll, 2+o.Who%300)]
			_ = s.EditAll(group, func(v []*content) {
				for i, c := range group {
					assert(v[i].Edits == want[c], "chunk %v has %d items, want %d", c, v[i].Edits, want[c])
					v[i].Call++
				}
				for i, c := range group[1:] {
					v[0].Edits, v[i+1].Edits = v[0].Edits-1-i, v[i+1].Edits+1+i
					want[group[0]], want[c] = want[group[0]]-1-i, want[c]+1+i
				}
			})
		case kind == 8:
			_ = s.Edit(o.coord(), func(v *content) { v.Call++ })
		case kind < 11:
			noError(tracker.Move(id, mid(at(int32(o.X), 0, 0))))
		case kind == 11:
			store.setRefuse([]func(Coord) bool{nil, nil, everything, func(c Coord) bool { return c == at(int32(o.X), 0, 0) }}[o.N%4])
		case kind == 12:
			codec.fail = []func(Coord) bool{nil, nil, func(c Coord) bool { return c == at(int32(o.X), 1, 1) }}[o.N%3]
		case kind == 13:
			store.hold(o.N%3 != 0)
		default:
			store.letOneThrough()
		}
		if o.Who%3 > 0 {
			tracker.Update()
			s.Tick()
		}
		synctest.Wait()
		assert(torn == "", "%s", torn)
	}
	store.hold(false)
	store.setRefuse(nil)
	codec.fail = nil
	noError(s.Close())
	assert(torn == "", "%s", torn)
	for c, items := range want {
		assert(stored[c] == items, "the store has %d items in %v, want %d", stored[c], c, items)
	}
}

func TestNoCrashAfterAnyBatchTearsATransaction(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]Config[content]{"no_cache": {Slots: Unbounded(0)}, "LRU": {Slots: LRU(350), Workers: 2, MaxUnsaved: 600}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			checkOps(t, 40, func(ops []op) { inBubble(t, func() { runTransactions(c, ops) }) })
		})
	}
}

func TestABadTransactionNamesItsCauseAndChangesNothing(t *testing.T) {
	t.Parallel()
	withStore(t, Config[content]{MaxUnsaved: 300}, func(t *testing.T, r *rig, store *testStore) {
		for want, group := range map[string][]Coord{
			"listed twice": {{}, at(1, 0, 0), {}}, "is empty": nil, "limit of 256": firstChunks(257), "(9, 0, 0): chunk is not resident": {{}, at(9, 0, 0)},
		} {
			if err := r.EditAll(group, func([]*content) { t.Error("ran") }); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
		equal(t, "unsaved", r.frame().Unsaved, 0)

		equal(t, "the panic", panicOf(func() {
			_ = r.EditAll(firstChunks(2), func(v []*content) {
				v[0].Edits++
				wantErr(t, r.Flush(t.Context()), ErrInvalid)
				wantErr(t, r.EditAll(firstChunks(1), func([]*content) {}), ErrInvalid)
				panic("half-way")
			})
		}), "half-way")
		equal(t, "after a panic", r.editsOf(firstChunks(1)[0]), 0)

		// A chain that keeps passing the limit is refused once the store is far behind.
		store.hold(true)
		all := firstChunks(343)
		var errs []error
		for i := range 4 {
			errs = append(errs, r.EditAll([][]Coord{all[:200], all[143:]}[i%2], func([]*content) {}))
		}
		equal(t, "the first to be refused", slices.IndexFunc(errs, func(err error) bool { return err != nil }), 3)
		wantErr(t, errs[3], ErrLimit)
	})
}
