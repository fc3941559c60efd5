//go:build unix || windows

package store

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/chunkstream/chunkstream/streaming"
)

func lacking(t testing.TB, s streaming.Store, chunks ...streaming.Coord) []bool {
	t.Helper()
	lacks := make([]bool, len(chunks))
	must(t, s.(streaming.IndexedStore).Lacks(t.Context(), chunks, lacks))
	return lacks
}

func finishIndex(t testing.TB, db *DB) {
	t.Helper()
	for !db.file.index.whole.Load() {
		lacking(t, db)
	}
}

func TestEachStoreIndexesOnlyItself(t *testing.T) {
	db := open(t, tempPath(t))
	stores := []streaming.Store{db, db.Layer("a"), db.Layer("b"), open(t, tempPath(t)).Layer("a"), new(Memory), new(Memory)}
	for i, s := range stores {
		index := s.(streaming.IndexedStore)
		for j, other := range stores {
			if got := index.Indexes(other); got != (i == j) {
				t.Errorf("store %d indexes store %d: %v", i, j, got)
			}
		}
		save(t, s, at(i), nil)
		if got := lacking(t, s, at(i), at(i-1)); got[0] || !got[1] {
			t.Errorf("store %d lacks its own chunk, and its neighbour's: %v", i, got)
		}
		wantError(t, index.Lacks(t.Context(), make([]streaming.Coord, 2), nil), streaming.ErrInvalid, "2 chunks")
	}
}

// The file is large enough that changes fall behind and ahead of the walk that builds the index.
func TestLacksIsExactThroughSavesDeletionsAndCompactionsWhileItsIndexGrows(t *testing.T) {
	const size = 3 * stepRecords
	db, random := open(t, tempPath(t)), rand.New(rand.NewPCG(3, 4))
	db.file.bolt.NoSync = true
	var chunks []streaming.Coord
	for x := range size + 500 {
		chunks = append(chunks, at(x))
	}
	lacks := map[string][]bool{}
	for _, name := range []string{"", "items"} {
		fill(t, db.Layer(name), size, 1)
		lacks[name] = append(make([]bool, size), slices.Repeat([]bool{true}, 500)...)
	}
	for round := range 12 {
		name := []string{"", "items"}[round%2]
		var batch []streaming.Record
		var gone []streaming.Coord
		for i, x := range random.Perm(len(chunks))[:600] {
			lacks[name][x] = i%2 == 0
			if lacks[name][x] {
				gone = append(gone, chunks[x])
			} else {
				batch = append(batch, streaming.Record{Pos: chunks[x]})
			}
		}
		_, deleteErr := db.Delete(t.Context(), name, gone[1:])
		_, asideErr := db.SetAside(t.Context(), name, gone[0])
		must(t, errors.Join(deleteErr, asideErr, db.Layer(name).Save(t.Context(), batch)))
		if round%6 == 2 {
			must(t, db.Compact(t.Context(), nil))
		}
		if !slices.Equal(lacking(t, db.Layer(name), chunks...), lacks[name]) {
			t.Fatalf("round %d: Lacks is wrong", round)
		}
		if whole := db.file.index.whole.Load(); (round == 3 && whole) || (round == 8 && !whole) {
			t.Fatalf("round %d: the index is whole: %v", round, whole)
		}
	}
}

func TestWholeIndexAnswersWithoutTheFile(t *testing.T) {
	db := open(t, closedFile(t))
	if db.file.index.layers != nil {
		t.Error("Open built the index")
	}
	finishIndex(t, db)
	db.file.writing.Lock()
	defer db.file.writing.Unlock()
	db.file.beginning.Lock() // no transaction can begin
	defer db.file.beginning.Unlock()
	ctx, chunks, lacks := t.Context(), []streaming.Coord{at(1), at(2)}, make([]bool, 2)
	if n := testing.AllocsPerRun(10, func() { must(t, db.Lacks(ctx, chunks, lacks)) }); n != 0 || lacks[0] || !lacks[1] {
		t.Errorf("Lacks gave %v with %v allocations", lacks, n)
	}
}

func TestChunkIsNotLackingAtAnyMomentThatItHasARecord(t *testing.T) {
	db := open(t, closedFile(t))
	finishIndex(t, db)
	must(t, db.file.change(func(in *contents) error {
		in.chunks.Tx().OnCommit(func() {
			if lacking(t, db, at(2))[0] {
				t.Error("a chunk is lacking just after its save")
			}
		})
		return in.put(recordKey("", at(2)), make(record, atPayload))
	}))
	wantError(t, db.file.update(func(tx *bolt.Tx) error {
		in, err := openContents(tx)
		must(t, err)
		in.watchers = db.file.watchers
		must(t, in.set(recordKey("", at(1)), nil))
		db.file.index.follow(tx, in)
		return errFault
	}), errFault)
	if lacking(t, db, at(1))[0] {
		t.Error("a chunk is lacking after its deletion failed")
	}
}

func TestFailedCommitWhileTheIndexGrowsIsNotTakenForDamage(t *testing.T) {
	db := open(t, tempPath(t))
	fill(t, db, stepRecords+10, 1)
	lacking(t, db)
	err := db.file.change(func(in *contents) error {
		must(t, in.put(recordKey("", at(-1)), make(record, atPayload)))
		db.file.index.follow(in.chunks.Tx(), in)
		return errFault
	})
	wantError(t, err, errFault)
	save(t, db, at(-2), nil)
	finishIndex(t, db)
	if got := lacking(t, db, at(-1), at(-2), at(0)); !slices.Equal(got, []bool{true, false, false}) {
		t.Errorf("Lacks gave %v", got)
	}
}

func TestLacksHidesNoRecordFromRacingSavesDeletionsCompactionsAndClose(t *testing.T) {
	db := open(t, closedFile(t))
	var saved atomic.Int32
	var wg sync.WaitGroup
	for range 2 {
		wg.Go(func() {
			for lacks := make([]bool, 2); ; {
				err := db.Lacks(t.Context(), []streaming.Coord{at(1), at(1 + int(saved.Load()))}, lacks)
				if errors.Is(err, fs.ErrClosed) {
					return
				}
				if err != nil || lacks[0] || lacks[1] {
					t.Errorf("Lacks gave %v, %v", lacks, err)
					return
				}
			}
		})
	}
	for i := range 8 {
		must(t, db.Save(t.Context(), []streaming.Record{{Pos: at(2 + i)}, {Pos: at(0)}}))
		saved.Add(1)
		_, err := db.Delete(t.Context(), "", []streaming.Coord{at(0)})
		must(t, err)
		if i%4 == 0 {
			must(t, db.Compact(t.Context(), nil))
		}
	}
	must(t, db.Close())
	wg.Wait()
}

func TestDamageIsNeverLacking(t *testing.T) {
	ask := func(db *DB) error { return db.Lacks(t.Context(), []streaming.Coord{at(1)}, make([]bool, 1)) }
	t.Run("a corrupt record", func(t *testing.T) {
		db := open(t, closedFile(t))
		spoil(t, db, recordKey("", at(1)), func(r record) record { return r[:0] })
		if lacking(t, db, at(1))[0] {
			t.Error("it is lacking")
		}
	})
	t.Run("a record that drops out after Open", func(t *testing.T) {
		db := open(t, closedFile(t))
		must(t, db.file.update(func(tx *bolt.Tx) error { return tx.Bucket(chunksBucket).Delete(recordKey("", at(1))) }))
		wantError(t, ask(db), ErrDamaged, db.path, "records were lost")
	})
	t.Run("a file that a load found cut", func(t *testing.T) {
		db := open(t, closedFile(t))
		finishIndex(t, db)
		if os.Truncate(db.path, 0) != nil {
			t.Skip("this system does not cut an open file")
		}
		_, _, err := db.Load(t.Context(), at(1))
		wantError(t, err, ErrDamaged)
		wantError(t, ask(db), ErrDamaged)
	})
	t.Run("a released file that another program wrote to", func(t *testing.T) {
		db := open(t, closedFile(t))
		finishIndex(t, db)
		must(t, db.file.release())
		other := open(t, db.path)
		save(t, other, at(2), nil)
		must(t, other.Close())
		wantError(t, ask(db), ErrInUse)
	})
}
