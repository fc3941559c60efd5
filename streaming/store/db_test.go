//go:build unix || windows

package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/storetest"
)

// noise returns bytes that do not compress, the same for the same seed.
func noise(seed, n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8), byte(seed >> 16)}).Read(data)
	return data
}

func wantRecord(t testing.TB, s streaming.Store, c streaming.Coord, want []byte) {
	t.Helper()
	got, found, err := s.Load(t.Context(), c)
	if err != nil || !found || !bytes.Equal(got, want) {
		t.Fatalf("chunk %v: got %.20q (%d bytes), %v, %v; want %.20q (%d bytes)", c, got, len(got), found, err, want, len(want))
	}
}

func wantNoRecord(t testing.TB, s streaming.Store, c streaming.Coord) {
	t.Helper()
	if got, found, err := s.Load(t.Context(), c); found || err != nil {
		t.Fatalf("chunk %v: got %.20q, %v, %v; want no record", c, got, found, err)
	}
}

const testWorld = "test world"

func tempPath(t testing.TB) string { return filepath.Join(t.TempDir(), "world.save") }

func open(t testing.TB, path string) *DB {
	t.Helper()
	db, err := Open(path, streaming.Grid{}, testWorld)
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	return db
}

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

// withBolt changes a closed file behind the package's back.
func withBolt(t testing.TB, path string, fn func(*bolt.Tx) error) {
	t.Helper()
	db, err := bolt.Open(path, 0o600, nil)
	must(t, err)
	must(t, errors.Join(db.Update(fn), db.Close()))
}

// spoil replaces the stored form of a chunk, and returns the new one.
func spoil(t testing.TB, db *DB, key []byte, change func(record) record) (spoilt record) {
	t.Helper()
	must(t, db.file.update(func(tx *bolt.Tx) error {
		chunks := tx.Bucket(chunksBucket)
		spoilt = change(bytes.Clone(chunks.Get(key)))
		return chunks.Put(key, spoilt)
	}))
	return spoilt
}

func flipLastBit(r record) record {
	r[len(r)-1] ^= 1
	return r
}

func keptAside(t testing.TB, db *DB, key []byte) (values [][]byte) {
	t.Helper()
	must(t, db.file.view(func(tx *bolt.Tx) error {
		return tx.Bucket(asideBucket).ForEach(func(k, v []byte) error {
			if bytes.Equal(k[:len(k)-8], key) {
				values = append(values, bytes.Clone(v))
			}
			return nil
		})
	}))
	return values
}

func wantError(t testing.TB, err, kind error, words ...string) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Fatalf("got error %v, want %v", err, kind)
	}
	for _, w := range words {
		if !strings.Contains(err.Error(), w) {
			t.Errorf("the error %q does not say %q", err, w)
		}
	}
}

func TestFileKeepsTheStoreContract(t *testing.T) {
	storetest.Run(t, func(t *testing.T) streaming.Store { return open(t, tempPath(t)) },
		storetest.WithMaxRecordSize(MaxRecordSize),
		storetest.WithReopen(func(t *testing.T, s streaming.Store) streaming.Store {
			must(t, s.(*DB).Close())
			return open(t, s.(*DB).path)
		}))
}

func TestLayerKeepsTheStoreContract(t *testing.T) {
	storetest.Run(t, func(t *testing.T) streaming.Store { return open(t, tempPath(t)).Layer("items") })
}

func TestLayersKeepTheirChunksApart(t *testing.T) {
	path := tempPath(t)
	db := open(t, path)
	names := []string{"", "a", "A", "a\x80\x00\x00\x00", "header", "chunkstream.info", "été/../x", strings.Repeat("n", 255)}
	for _, name := range names {
		wantNoRecord(t, db.Layer(name), at(0))
		save(t, db.Layer(name), at(0), []byte("in "+name))
	}
	must(t, db.Close())
	db = open(t, path)
	for _, name := range names {
		wantRecord(t, db.Layer(name), at(0), []byte("in "+name))
	}
	wantRecord(t, db, at(0), []byte("in "))
	wantError(t, db.Layer(strings.Repeat("n", 256)).Save(t.Context(), nil), streaming.ErrLimit, "255")
}

func TestRecordsAreCompressed(t *testing.T) {
	path := tempPath(t)
	save(t, open(t, path), at(0), bytes.Repeat([]byte("stone "), 1<<20))
	if n := len(readFile(t, path)); n > 1<<17 {
		t.Errorf("6 MB of repeats made a file of %d bytes", n)
	}
}

func TestLargestRecordIsSavedAndALargerFailsItsWholeBatch(t *testing.T) {
	db, data := open(t, tempPath(t)), make([]byte, MaxRecordSize+1)
	err := db.Save(t.Context(), []streaming.Record{{Pos: at(0)}, {Pos: at(7), Data: data}})
	wantError(t, err, streaming.ErrLimit, at(7).String())
	wantNoRecord(t, db, at(0))
	save(t, db, at(7), data[1:])
	wantRecord(t, db, at(7), data[1:])
}

func TestCorruptRecordFailsAloneAndNamesItsChunk(t *testing.T) {
	key := recordKey("items", at(5))
	resealed := func(change func(record) record) func(record) record {
		return func(r record) record {
			r = change(r)
			r.seal(key, r.save())
			return r
		}
	}
	sized := func(n uint32) func(record) record {
		return resealed(func(r record) record { binary.BigEndian.PutUint32(r[atSize:], n); return r })
	}
	enc, err := compressor()
	must(t, err)
	bomb := enc.EncodeAll(make([]byte, 32<<20), nil)
	for name, change := range map[string]func(record) record{
		"a flipped bit":          flipLastBit,
		"cut short":              func(r record) record { return r[:len(r)-1] },
		"shorter than its head":  func(r record) record { return r[:3] },
		"empty":                  func(r record) record { return r[:0] },
		"another chunk's":        func(r record) record { r.seal(recordKey("items", at(6)), 1); return r },
		"another layer's":        func(r record) record { r.seal(recordKey("", at(5)), 1); return r },
		"claims four gigabytes":  sized(1<<32 - 1),
		"claims a byte too many": sized(601),
		"claims a byte too few":  sized(599),
		"unknown method":         resealed(func(r record) record { r[atMethod] = 9; return r }),
		"not zstd":               resealed(func(r record) record { return append(r[:atPayload], "nonsense"...) }),
		"expands past its claim": resealed(func(r record) record { return append(r[:atPayload], bomb...) }),
	} {
		t.Run(name, func(t *testing.T) {
			path, data := tempPath(t), bytes.Repeat([]byte("sword "), 100)
			db := open(t, path)
			save(t, db.Layer("items"), at(5), data)
			save(t, db.Layer("items"), at(6), data)
			spoil(t, db, key, change)
			must(t, db.Close())

			items := open(t, path).Layer("items")
			wantRecord(t, items, at(6), data)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, _, err := items.Load(t.Context(), at(5))
			runtime.ReadMemStats(&after)
			wantError(t, err, streaming.ErrCorrupt, path, at(5).String(), `"items"`, "SetAside")
			if n := after.TotalAlloc - before.TotalAlloc; n > 1<<20 {
				t.Errorf("refusing the record allocated %d bytes", n)
			}
		})
	}
}

func TestOverwrittenCorruptRecordsAreAllKeptAside(t *testing.T) {
	path, key := tempPath(t), recordKey("", at(1))
	db := open(t, path)
	save(t, db, at(1), []byte("hut"))
	save(t, db, at(1), []byte("castle"))
	first := spoil(t, db, key, flipLastBit)
	save(t, db, at(1), []byte("ruin"))
	second := spoil(t, db, key, flipLastBit)
	save(t, db, at(1), []byte("meadow"))
	must(t, db.Close())

	db = open(t, path)
	wantRecord(t, db, at(1), []byte("meadow"))
	if kept := keptAside(t, db, key); len(kept) != 2 || !bytes.Equal(kept[0], first) || !bytes.Equal(kept[1], second) {
		t.Errorf("kept aside: %q; want %q and %q", kept, first, second)
	}
}

func TestSetAsideClearsTheChunkAndKeepsItsRecord(t *testing.T) {
	path, key := tempPath(t), recordKey("items", at(1))
	db := open(t, path)
	save(t, db, at(1), []byte("castle"))
	save(t, db.Layer("items"), at(1), []byte("sword"))
	spoilt := spoil(t, db, key, flipLastBit)
	for _, want := range []bool{true, false} {
		if found, err := db.SetAside(t.Context(), "items", at(1)); found != want || err != nil {
			t.Fatalf("SetAside = %v, %v; want %v", found, err, want)
		}
	}
	must(t, db.Close())

	db = open(t, path)
	wantNoRecord(t, db.Layer("items"), at(1))
	wantRecord(t, db, at(1), []byte("castle"))
	if kept := keptAside(t, db, key); len(kept) != 1 || !bytes.Equal(kept[0], spoilt) {
		t.Errorf("kept aside: %q; want %q", kept, spoilt)
	}
}

func TestCloseAmidCallsEndsThemWithErrClosed(t *testing.T) {
	db := open(t, tempPath(t))
	calls := []func() error{
		func() error { return db.Save(t.Context(), []streaming.Record{{Pos: at(0), Data: noise(0, 9000)}}) },
		func() error { _, _, err := db.Load(t.Context(), at(0)); return err },
		func() error { _, err := db.SetAside(t.Context(), "", at(0)); return err },
	}
	var started, ended sync.WaitGroup
	for _, call := range calls {
		started.Add(1)
		ended.Go(func() {
			err := call()
			started.Done()
			for err == nil {
				err = call()
			}
			if !errors.Is(err, fs.ErrClosed) {
				t.Errorf("got %v, want fs.ErrClosed", err)
			}
		})
	}
	started.Wait()
	must(t, db.Close())
	ended.Wait()
	wantError(t, db.Save(t.Context(), nil), fs.ErrClosed)
}
