package store

import (
	"bytes"
	"errors"
	"strings"
	"syscall/js"
	"testing"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/store/internal/idb"
)

// The tests for js run in workers of Chromium's, which web/test/browser/indexeddb.test.ts starts.

var meadow = streaming.Grid{ChunkSize: streaming.Vec3{X: 16, Y: 8, Z: 32}}

func openWeb(t *testing.T, name string) *IndexedDB {
	t.Helper()
	db, err := OpenIndexedDB(t.Context(), name, meadow, "meadow")
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	return db
}

func wantError(t *testing.T, err, kind error, part string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v; want %q with %q", err, kind, part)
	}
}

func wantRefusal(t *testing.T, name string, kind error, part string) {
	t.Helper()
	db, err := OpenIndexedDB(t.Context(), name, meadow, "meadow")
	wantError(t, err, kind, part)
	if db != nil {
		t.Error("it gave a database")
	}
}

// wantRecord takes nil to mean no record.
func wantRecord(t *testing.T, s streaming.Store, c streaming.Coord, want []byte) {
	t.Helper()
	got, found, err := s.Load(t.Context(), c)
	must(t, err)
	lacks := []bool{false}
	must(t, s.(streaming.IndexedStore).Lacks(t.Context(), []streaming.Coord{c}, lacks))
	if !bytes.Equal(got, want) || found != (want != nil) || lacks[0] == found {
		t.Errorf("chunk %v is %.20q (found %v, lacking %v); want %.20q", c, got, found, lacks[0], want)
	}
}

// script runs the body of an async function of JavaScript, and waits for it.
func script(t *testing.T, body string, args ...any) {
	t.Helper()
	ended := make(chan string, 1)
	end := js.FuncOf(func(_ js.Value, args []js.Value) any {
		ended <- args[0].String()
		return nil
	})
	defer end.Release()
	js.Global().Get("Function").New("...args", "return (async () => {"+body+"})().then(() => '', String)").Invoke(args...).Call("then", end)
	if thrown := <-ended; thrown != "" {
		t.Fatal(thrown)
	}
}

// tamper changes a database as another program would. The code has the object stores info and chunks.
func tamper(t *testing.T, name, code string) {
	t.Helper()
	script(t, `
		const result = (request) => new Promise((resolve) => { request.onsuccess = () => resolve(request.result) })
		const db = await result(indexedDB.open(args[0]))
		const tx = db.transaction(["chunkstream.info", "chunkstream.chunks"], "readwrite")
		const info = tx.objectStore("chunkstream.info"), chunks = tx.objectStore("chunkstream.chunks")
		const [first, second] = await result(chunks.getAllKeys());
		`+code+`
		await new Promise((resolve, reject) => { tx.oncomplete = resolve; tx.onabort = () => reject(tx.error) })
		db.close()`, name)
}

// override gives a global's property another getter until the test ends.
func override(t *testing.T, object, property, getter string) {
	script(t, `Object.defineProperty(`+object+`, args[0], { configurable: true, get() { `+getter+` } })`, property)
	t.Cleanup(func() { script(t, `delete `+object+`[args[0]]`, property) })
}

// layout is a database's values, by object store and key.
type layout map[string]map[string][]byte

func (l layout) create(t *testing.T, name string) {
	var stores []string
	for store := range l {
		stores = append(stores, store)
	}
	conn, err := idb.Open(t.Context(), name, stores, func(tx *idb.Transaction) {
		for store, values := range l {
			for key, value := range values {
				tx.Put(store, key, value)
			}
		}
	})
	must(t, err)
	conn.Close()
}

func readLayout(t *testing.T, db *IndexedDB) layout {
	l := layout{}
	must(t, db.conn.Read(t.Context(), objectStores, func(tx *idb.Transaction) {
		for _, store := range objectStores {
			l[store] = map[string][]byte{}
			tx.Keys(store, func(keys []string) {
				for _, key := range keys {
					tx.Get(store, key, func(value []byte, _ bool) { l[store][key] = value })
				}
			})
		}
	}))
	return l
}
