package idb

import (
	"context"
	"strings"
	"syscall/js"
)

var uint8Array = js.Global().Get("Uint8Array")

// Transaction takes requests. It commits as soon as the program waits for anything.
type Transaction struct {
	tx        js.Value
	cause     error // of an abort of ours
	callbacks []js.Func
}

// Read makes requests on some object stores, and waits for their answers or for ctx.
func (db *Database) Read(ctx context.Context, stores []string, requests func(*Transaction)) error {
	ended := db.start(ctx, "readonly", stores, requests)
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Write makes requests that take effect together or not at all. The channel gives nil once they
// are on the disk, or why they never will be. If ctx ends in time, they are taken back.
func (db *Database) Write(ctx context.Context, stores []string, requests func(*Transaction)) <-chan error {
	return db.start(ctx, "readwrite", stores, requests)
}

func (db *Database) start(ctx context.Context, mode string, stores []string, requests func(*Transaction)) <-chan error {
	ended := make(chan error, 1)
	names := make([]any, len(stores))
	for i, store := range stores {
		names[i] = store
	}
	t := new(Transaction)
	if err := try(func() { t.tx = db.conn.Call("transaction", names, mode, map[string]any{"durability": "strict"}) }); err != nil {
		ended <- err
		return ended
	}
	stop := context.AfterFunc(ctx, func() { t.Abort(ctx.Err()) })
	end := t.callback(func(event js.Value) {
		stop()
		switch {
		case event.Get("type").String() == "complete":
			ended <- nil
		case t.cause != nil:
			ended <- t.cause
		default:
			ended <- errorOf(t.tx.Get("error"))
		}
		for _, f := range t.callbacks {
			f.Release()
		}
	})
	t.tx.Set("oncomplete", end)
	t.tx.Set("onabort", end)
	if err := try(func() { requests(t) }); err != nil {
		t.Abort(err)
	}
	return ended
}

func (t *Transaction) callback(f func(js.Value)) js.Func {
	t.callbacks = append(t.callbacks, callback(f))
	return t.callbacks[len(t.callbacks)-1]
}

// Abort takes the transaction back and makes cause its error, unless it has begun to commit.
func (t *Transaction) Abort(cause error) {
	if try(func() { t.tx.Call("abort") }) == nil {
		t.cause = cause
	}
}

// ask makes a request, and has use take the answer while the transaction can still be aborted.
func (t *Transaction) ask(store, method string, args []any, use func(answer js.Value)) {
	request := t.tx.Call("objectStore", store).Call(method, args...)
	request.Set("onsuccess", t.callback(func(js.Value) {
		if err := try(func() { use(request.Get("result")) }); err != nil {
			t.Abort(err)
		}
	}))
}

// Get asks for a value. One that is no Uint8Array is found, and has no bytes.
func (t *Transaction) Get(store, key string, use func(value []byte, found bool)) {
	t.ask(store, "get", []any{key}, func(answer js.Value) {
		var value []byte
		if answer.InstanceOf(uint8Array) {
			value = make([]byte, answer.Length())
			js.CopyBytesToGo(value, answer)
		}
		use(value, !answer.IsUndefined())
	})
}

// Keys asks for all of a store's keys, which must hold no spaces. They come as one string,
// since a call into JavaScript for each would be slow.
func (t *Transaction) Keys(store string, use func(keys []string)) {
	t.ask(store, "getAllKeys", nil, func(answer js.Value) { use(strings.Fields(answer.Call("join", " ").String())) })
}

// Put writes a copy of a value.
func (t *Transaction) Put(store, key string, value []byte) {
	array := uint8Array.New(len(value))
	js.CopyBytesToJS(array, value)
	t.tx.Call("objectStore", store).Call("put", array, key)
}
