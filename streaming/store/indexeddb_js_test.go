package store

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"io/fs"
	"reflect"
	"slices"
	"testing"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/storetest"
)

func TestIndexedDBKeepsTheStoreContract(t *testing.T) {
	storetest.Run(t, func(t *testing.T) streaming.Store { return openWeb(t, t.Name()) },
		storetest.WithMaxRecordSize(MaxRecordSize),
		storetest.WithReopen(func(t *testing.T, s streaming.Store) streaming.Store {
			must(t, s.(*IndexedDB).Close())
			return openWeb(t, t.Name())
		}))
}

func TestIndexedDBLayersHaveChunksOfTheirOwn(t *testing.T) {
	db := openWeb(t, t.Name())
	names := []string{"", "a", "a b", "\xff\x00"}
	for i, name := range names {
		save(t, db.Layer(name), at(9), []byte("in "+name))
		save(t, db.Layer(name), at(-i), []byte{})
	}
	must(t, db.Close())
	db = openWeb(t, t.Name())
	for i, name := range names {
		wantRecord(t, db.Layer(name), at(9), []byte("in "+name))
		var listed []streaming.Coord
		for c, err := range db.Layer(name).(webLayer).List(t.Context()) {
			must(t, err)
			listed = append(listed, c)
		}
		if !slices.Equal(listed, []streaming.Coord{at(-i), at(9)}) {
			t.Errorf("layer %q lists %v", name, listed)
		}
	}
	wantError(t, db.Layer(string(make([]byte, 256))).Save(t.Context(), nil), streaming.ErrLimit, "256 bytes")
}

//go:embed testdata/indexeddb-v1.json
var webFixture []byte

func fixtureLayout(t *testing.T) (l layout) {
	must(t, json.Unmarshal(webFixture, &l))
	return l
}

func TestIndexedDBOpensAndWritesFormat1(t *testing.T) {
	far := streaming.Coord{X: -1, Y: 2, Z: -1 << 31}
	fixtureLayout(t).create(t, t.Name())
	old := openWeb(t, t.Name())
	wantRecord(t, old, at(0), []byte("a hole"))
	wantRecord(t, old, far, []byte{})
	wantRecord(t, old.Layer("lod"), at(0), []byte{0, 255, 128})
	wantRecord(t, old.Layer("lod"), far, nil)

	db := openWeb(t, t.Name()+" anew")
	must(t, db.Save(t.Context(), []streaming.Record{{Pos: at(0), Data: []byte("a hole")}, {Pos: far}}))
	save(t, db.Layer("lod"), at(0), []byte{0, 255, 128})
	if got := readLayout(t, db); !reflect.DeepEqual(got, fixtureLayout(t)) {
		t.Errorf("it wrote %x; a change needs a new version and a new fixture", got)
	}
}

func TestIndexedDBOpensOnlyForItsWorld(t *testing.T) {
	fixtureLayout(t).create(t, t.Name())
	_, err := OpenIndexedDB(t.Context(), t.Name(), meadow, "desert")
	wantError(t, err, ErrWrongWorld, `"meadow", not "desert"`)
	_, err = OpenIndexedDB(t.Context(), t.Name(), streaming.Grid{}, "meadow")
	wantError(t, err, ErrWrongWorld, "chunk size")

	db, err := OpenIndexedDB(t.Context(), t.Name(), meadow, "field | formerly meadow")
	must(t, err)
	wantRecord(t, db, at(0), []byte("a hole"))
	must(t, db.Close())
}

func TestIndexedDBRefusesANewerFormatAndAnotherProgramsDatabase(t *testing.T) {
	layout{infoStore: {headerKey: withChecksum([]byte{0, 0, 0, 2})}}.create(t, "newer")
	wantRefusal(t, "newer", ErrNewerVersion, "format 2")
	layout{"recipes": {"soup": nil}}.create(t, "foreign")
	wantRefusal(t, "foreign", ErrNotSaveFile, `IndexedDB "foreign"`)
}

func TestIndexedDBThatHasLostARecordDoesNotOpen(t *testing.T) {
	for code, want := range map[string]string{
		`chunks.delete(first)`: "it has 2 records and should have 3",
		`chunks.put(await result(chunks.get(first)), "00" + first); chunks.delete(first)`: "key of a record has changed",
		`chunks.put("text", 7)`: `"7" is no chunk's key`,
		`info.delete("tally")`:  "tally",
		`info.put(3, "header")`: "header",
	} {
		fixtureLayout(t).create(t, code)
		tamper(t, code, code+";")
		wantRefusal(t, code, ErrDamaged, want)
	}
}

func TestIndexedDBReportsADamagedRecordAndNeverLacksIt(t *testing.T) {
	for code, want := range map[string]string{
		`chunks.delete(first)`:                                "gone",
		`chunks.put("text", first)`:                           "gone",
		`chunks.put(new Uint8Array(5), first)`:                "only 5 bytes",
		`chunks.put(await result(chunks.get(second)), first)`: "checksum",
		`const bytes = await result(chunks.get(first)); bytes[18] ^= 1; chunks.put(bytes, first)`: "checksum",
	} {
		db := openWeb(t, "record: "+code)
		save(t, db, at(1), []byte("first"))
		save(t, db, at(2), []byte("second"))
		tamper(t, db.name, code+";")
		_, _, err := db.Load(t.Context(), at(1))
		wantError(t, err, streaming.ErrCorrupt, want)
		lacks := []bool{true}
		must(t, db.Lacks(t.Context(), []streaming.Coord{at(1)}, lacks))
		if lacks[0] {
			t.Errorf("after %s the chunk is lacking", code)
		}
		wantRecord(t, db, at(2), []byte("second"))

		save(t, db, at(1), []byte("mended"))
		must(t, db.Close())
		wantRecord(t, openWeb(t, db.name), at(1), []byte("mended"))
	}
}

func TestIndexedDBThatTheBrowserHasEmptiedSaysSoOnce(t *testing.T) {
	t.Run("emptied", func(t *testing.T) {
		override(t, "IDBVersionChangeEvent.prototype", "dataLoss", `return "total"`)
		wantRefusal(t, "emptied", ErrDamaged, "emptied it")
	})
	wantRecord(t, openWeb(t, "emptied"), at(1), nil)
}

func TestIndexedDBThatIsMissingOrForbiddenSaysSo(t *testing.T) {
	for getter, want := range map[string]string{
		`return undefined`: "has no IndexedDB",
		`throw new DOMException("insecure", "SecurityError")`: "does not let this page store data",
	} {
		t.Run(want, func(t *testing.T) {
			override(t, "globalThis", "indexedDB", getter)
			wantRefusal(t, "missing", errors.ErrUnsupported, want)
		})
	}
	save(t, openWeb(t, "missing"), at(1), nil) // the refusals have kept no lock
}

func TestIndexedDBWithoutLocksStaysWithTheFirstToSave(t *testing.T) {
	override(t, "navigator", "locks", `return undefined`)
	slow, quick := openWeb(t, t.Name()), openWeb(t, t.Name())
	save(t, quick, at(1), []byte("quick"))
	for _, batch := range [][]streaming.Record{{{Pos: at(1)}, {Pos: at(2)}}, nil} {
		wantError(t, slow.Save(t.Context(), batch), ErrInUse, "another tab has saved")
	}
	save(t, quick, at(3), []byte("still"))
	later := openWeb(t, t.Name())
	wantRecord(t, later, at(1), []byte("quick"))
	wantRecord(t, later, at(2), nil)
}

func TestIndexedDBGivesWayToItsDeletionAndThenFails(t *testing.T) {
	db := openWeb(t, t.Name())
	save(t, db, at(1), []byte("old"))
	script(t, `await new Promise((resolve) => { indexedDB.deleteDatabase(args[0]).onsuccess = resolve })`, t.Name())
	_, _, err := db.Load(t.Context(), at(1))
	wantError(t, err, fs.ErrClosed, "reload the page")
	wantError(t, db.Save(t.Context(), nil), fs.ErrClosed, "reload the page")
	must(t, db.Close())
	wantRecord(t, openWeb(t, t.Name()), at(1), nil)
}

func TestIndexedDBTakesBackASaveThatIsCancelledWhileItWaits(t *testing.T) {
	db := openWeb(t, t.Name())
	// Another connection's transaction stays busy, and so holds up the store's, until it is let go.
	script(t, `
		const db = await new Promise((resolve) => { indexedDB.open(args[0]).onsuccess = (e) => resolve(e.target.result) })
		const info = db.transaction("chunkstream.info", "readwrite").objectStore("chunkstream.info")
		const spin = () => { if (globalThis.letGo) db.close(); else info.get("tally").onsuccess = spin }
		spin()`, t.Name())
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- db.Save(ctx, []streaming.Record{{Pos: at(1)}}) }()
	for db.contents.lacks(recordKey("", at(1))) {
		script(t, `await new Promise((resolve) => setTimeout(resolve))`)
	}
	cancel()
	wantError(t, <-ended, context.Canceled, t.Name())
	script(t, `globalThis.letGo = true`)

	save(t, db, at(2), []byte("next"))
	wantRecord(t, db, at(1), nil)
	must(t, db.Close())
	wantRecord(t, openWeb(t, t.Name()), at(2), []byte("next"))
}

func TestIndexedDBThatIsClosedOrZeroGivesErrors(t *testing.T) {
	closed := openWeb(t, t.Name())
	must(t, closed.Close())
	for db, want := range map[*IndexedDB]error{closed: fs.ErrClosed, {}: fs.ErrInvalid, nil: fs.ErrInvalid} {
		_, _, err := db.Load(t.Context(), at(1))
		for _, err := range []error{err, db.Save(t.Context(), nil), db.Lacks(t.Context(), nil, nil)} {
			wantError(t, err, want, "IndexedDB")
		}
	}
}
