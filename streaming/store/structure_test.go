//go:build unix || windows

package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/store/internal/boltpage"
)

const (
	sampleChunks = 60
	pageSize     = boltpage.DefaultSize
)

var native = binary.NativeEndian

// sampleData is chunk x as of the first (0) or the second (1) save. Some need overflow pages.
func sampleData(x, version int) []byte { return noise(2*x+version, 100+9*x+6000*(x%20/19)) }

// sample is a closed file with branch, leaf, overflow and free pages.
type sample struct {
	data   []byte // without the unused end
	meta   *boltpage.Meta
	branch uint64 // the root of the chunks
}

func newSample(t testing.TB) sample {
	path := tempPath(t)
	db := open(t, path)
	for version := range 2 {
		var batch []streaming.Record
		for x := range sampleChunks {
			batch = append(batch, streaming.Record{Pos: at(x), Data: sampleData(x, version)})
		}
		must(t, db.Save(t.Context(), batch))
	}
	var s sample
	must(t, db.file.view(func(tx *bolt.Tx) error { s.branch = uint64(tx.Bucket(chunksBucket).Root()); return nil }))
	must(t, db.Close())
	data := readFile(t, path)
	var err error
	s.meta, err = boltpage.LatestMeta(bytes.NewReader(data))
	must(t, err)
	s.data = data[:s.meta.Pages*pageSize]
	if s.page(s.branch).Flags() != boltpage.Branch || s.page(s.meta.Freelist).Count() == 0 {
		t.Fatal("the sample lacks a branch or a free page")
	}
	return s
}

func (s sample) page(id uint64) boltpage.Page { return s.data[id*pageSize:] }

// leaf returns the page of the i-th leaf of chunks.
func (s sample) leaf(i int) uint64 {
	e, _ := s.page(s.branch).Element(i)
	return e.Child
}

func (s sample) clone() sample {
	s.data = bytes.Clone(s.data)
	return s
}

func (s sample) write(t testing.TB) string {
	path := tempPath(t)
	must(t, os.WriteFile(path, s.data, 0o600))
	return path
}

func TestBrokenStructureIsRefused(t *testing.T) {
	whole := newSample(t)
	const firstChild = boltpage.HeaderSize + 8
	for name, breakIt := range map[string]func(s sample){
		"both meta pages":    func(s sample) { s.page(0)[40]++; s.page(1)[40]++ },
		"a loop in the tree": func(s sample) { native.PutUint64(s.page(s.branch)[firstChild:], s.branch) },
		"a child far away":   func(s sample) { native.PutUint64(s.page(s.branch)[firstChild:], 1<<50) },
		"a zeroed leaf":      func(s sample) { clear(s.page(s.leaf(1))[:pageSize]) },
		"a huge overflow":    func(s sample) { native.PutUint32(s.page(s.leaf(1))[12:], 1<<31) },
		"a huge value":       func(s sample) { native.PutUint32(s.page(s.leaf(1))[boltpage.HeaderSize+12:], 1<<30) },
		"a dropped record":   func(s sample) { p := s.page(s.leaf(1)); native.PutUint16(p[10:], uint16(p.Count()-1)) },
		"a changed key":      func(s sample) { e, _ := s.page(s.leaf(1)).Element(1); e.Key[11] ^= 1 },
		"a misleading branch": func(s sample) {
			e, _ := s.page(s.branch).Element(1)
			e.Key[4] ^= 1
		},
		"a live page listed as free": func(s sample) { native.PutUint64(s.page(s.meta.Freelist)[boltpage.HeaderSize:], s.leaf(0)) },
		"a trillion free pages": func(s sample) {
			native.PutUint16(s.page(s.meta.Freelist)[10:], 0xFFFF)
			native.PutUint64(s.page(s.meta.Freelist)[boltpage.HeaderSize:], 1<<40)
		},
		"the world's name": func(s sample) { s.page(s.meta.Root)[bytes.Index(s.page(s.meta.Root), []byte(testWorld))]++ },
	} {
		t.Run(name, func(t *testing.T) {
			s := whole.clone()
			breakIt(s)
			wantRefused(t, s.write(t), streaming.Grid{}, testWorld, ErrDamaged, "Salvage")
		})
	}
}

func TestFileCutShortAnywhereIsRefused(t *testing.T) {
	s := newSample(t)
	sizes := []int{20, 79, 80, len(s.data) - 1}
	for size := pageSize / 2; size < len(s.data); size += pageSize / 2 {
		sizes = append(sizes, size)
	}
	path := tempPath(t)
	for _, size := range sizes {
		must(t, os.WriteFile(path, s.data[:size], 0o600))
		wantRefused(t, path, streaming.Grid{}, testWorld, ErrDamaged)
	}
}

func TestLosingEitherMetaPageOfAClosedFileLosesNoSave(t *testing.T) {
	whole := newSample(t)
	for id := range uint64(2) {
		s := whole.clone()
		clear(s.page(id)[:pageSize])
		db := open(t, s.write(t))
		for x := range sampleChunks {
			wantRecord(t, db, at(x), sampleData(x, 1))
		}
	}
}

// outcomeOfDamage returns "refused", "corrupt" or "harmless" for a changed sample.
// It fails the test if a chunk is silently old, wrong or missing, also after a further save.
func outcomeOfDamage(t testing.TB, path string, data []byte) (string, error) {
	must(t, os.WriteFile(path, data, 0o600))
	outcome := "harmless"
	for round := range 2 {
		db, err := Open(path, streaming.Grid{}, testWorld)
		if round == 0 && (errors.Is(err, ErrDamaged) || errors.Is(err, ErrNotSaveFile)) {
			if !bytes.Equal(readFile(t, path), data) {
				return "", errors.New("the refused file was changed")
			}
			return "refused", nil
		}
		if err != nil {
			return "", err
		}
		db.file.bolt.NoSync = true
		for x := 0; x < sampleChunks && err == nil; x++ {
			switch got, _, loadErr := db.Load(t.Context(), at(x)); {
			case errors.Is(loadErr, streaming.ErrCorrupt):
				outcome = "corrupt"
			case !bytes.Equal(got, sampleData(x, 1)):
				err = errors.Join(fmt.Errorf("chunk %d is misread in round %d", x, round), loadErr)
			}
		}
		var batch []streaming.Record
		for x := 0; x < sampleChunks+9; x += 3 {
			batch = append(batch, streaming.Record{Pos: at(x), Data: sampleData(x, 1)})
		}
		if err := errors.Join(err, db.Save(t.Context(), batch), db.Close()); err != nil {
			return "", err
		}
	}
	return outcome, nil
}

func TestRandomDamageIsNeverACrashOrASilentLoss(t *testing.T) {
	t.Parallel()
	whole, path := newSample(t), tempPath(t)
	rng := rand.New(rand.NewPCG(1, 2))
	outcomes := map[string]int{}
	for trial := range 600 {
		s := whole.clone()
		// Aim most hits at the start of a page, where its structure is.
		p := s.page(rng.Uint64N(s.meta.Pages))[:pageSize]
		offset := rng.IntN([]int{16, 160, 600, pageSize}[trial%4])
		if trial%5 == 0 {
			copy(p[offset:], noise(trial, 1+rng.IntN(512)))
		} else {
			p[offset] ^= 1 << rng.IntN(8)
		}
		outcome, err := outcomeOfDamage(t, path, s.data)
		if err != nil {
			t.Fatalf("trial %d: %v", trial, err)
		}
		outcomes[outcome]++
	}
	if len(outcomes) != 3 {
		t.Errorf("outcomes %v; want some of each kind", outcomes)
	}
}

func FuzzDamagedFile(f *testing.F) {
	whole, path := newSample(f), tempPath(f)
	f.Add(uint32(whole.branch*pageSize+10), []byte{0xFF, 0xFF})
	f.Add(uint32(whole.meta.Root*pageSize+boltpage.HeaderSize), []byte{0})
	f.Fuzz(func(t *testing.T, offset uint32, patch []byte) {
		data := bytes.Clone(whole.data)
		copy(data[int(offset)%len(data):], patch)
		if _, err := outcomeOfDamage(t, path, data); err != nil {
			t.Fatal(err)
		}
	})
}

func TestSoundFilePassesTheCheckAsItGrowsAndShrinks(t *testing.T) {
	path := tempPath(t)
	rng := rand.New(rand.NewPCG(3, 4))
	const chunks = 1500
	layer := string(bytes.Repeat([]byte("n"), 200)) // long keys make the tree deep
	for round := range 20 {
		db := open(t, path)
		db.file.bolt.NoSync = true
		var batch []streaming.Record
		for range 300 {
			batch = append(batch, streaming.Record{Pos: at(rng.IntN(chunks) - round), Data: noise(round, rng.IntN(1<<rng.IntN(14)))})
		}
		must(t, db.Layer(layer).Save(t.Context(), batch))
		from := rng.IntN(chunks) * (round % 2)
		for x := from - round; x < from+80; x++ {
			_, err := db.SetAside(t.Context(), layer, at(x))
			must(t, err)
		}
		must(t, db.Close())
	}
	open(t, path)
}

func TestDamageWhileOpenIsAnErrorFromThenOn(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows does not let a mapped file be cut")
	}
	whole := newSample(t)
	zero := func(from, to int) func(*testing.T, *DB) {
		return func(t *testing.T, db *DB) {
			_, err := db.file.os.WriteAt(make([]byte, to-from), int64(from))
			must(t, err)
		}
	}
	for name, breakIt := range map[string]func(*testing.T, *DB){
		"cut to nothing":    func(t *testing.T, db *DB) { must(t, os.Truncate(db.path, 0)) },
		"cut by one byte":   func(t *testing.T, db *DB) { must(t, os.Truncate(db.path, int64(len(whole.data)-1))) },
		"meta pages zeroed": zero(0, 2*pageSize),
		"the rest zeroed":   zero(2*pageSize, len(whole.data)),
		"cut in the middle of a read": func(t *testing.T, db *DB) {
			wantError(t, db.file.view(func(tx *bolt.Tx) error {
				must(t, os.Truncate(db.path, 0))
				tx.Bucket(chunksBucket) // a memory fault
				return nil
			}), ErrDamaged)
		},
	} {
		t.Run(name, func(t *testing.T) {
			calls := []func(*DB) error{
				func(db *DB) error { _, _, err := db.Load(t.Context(), at(1)); return err },
				func(db *DB) error { return db.Save(t.Context(), []streaming.Record{{Pos: at(1)}}) },
			}
			for range 2 {
				db := open(t, whole.write(t))
				wantRecord(t, db, at(0), sampleData(0, 1))
				breakIt(t, db)
				before := readFile(t, db.path)
				for _, call := range calls {
					wantError(t, call(db), ErrDamaged, db.path)
				}
				must(t, db.Close())
				if !bytes.Equal(readFile(t, db.path), before) {
					t.Error("the damaged file was written to")
				}
				slices.Reverse(calls)
			}
		})
	}
}
