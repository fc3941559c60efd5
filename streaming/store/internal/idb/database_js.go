package idb

import (
	"context"
	"errors"
	"fmt"
	"syscall/js"
)

// ErrWiped means that the browser found the database damaged, and put an empty one in its place.
var ErrWiped = errors.New("the browser has emptied it")

// Database is an open connection.
type Database struct {
	conn    js.Value
	giveWay js.Func
}

// Open connects to a database of any version. If there is none, it makes one with the
// object stores, and has fill write its first values in the same transaction.
func Open(ctx context.Context, name string, stores []string, fill func(*Transaction)) (*Database, error) {
	var request js.Value
	err := try(func() {
		// A browser that forbids storage throws from the getter, which js.Value.Get cannot catch.
		if factory := js.Global().Get("Reflect").Call("get", js.Global(), "indexedDB"); factory.Truthy() {
			request = factory.Call("open", name)
		}
	})
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w: the browser does not let this page store data (%w)", errors.ErrUnsupported, err)
	case !request.Truthy():
		return nil, fmt.Errorf("%w: this browser has no IndexedDB", errors.ErrUnsupported)
	}

	type opening struct {
		db  *Database
		err error
	}
	opened := make(chan opening)
	go func() {
		db, err := awaitOpen(request, stores, fill)
		select {
		case opened <- opening{db, err}:
		case <-ctx.Done():
			if db != nil {
				db.Close()
			}
		}
	}()
	select {
	case o := <-opened:
		return o.db, o.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func awaitOpen(request js.Value, stores []string, fill func(*Transaction)) (*Database, error) {
	var failure error
	create := callback(func(event js.Value) {
		if event.Get("dataLoss").Equal(js.ValueOf("total")) { // only Chromium says so
			failure = fmt.Errorf("%w (%s)", ErrWiped, event.Get("dataLossMessage").String())
		}
		failure = errors.Join(failure, try(func() {
			for _, store := range stores {
				request.Get("result").Call("createObjectStore", store)
			}
			fill(&Transaction{tx: request.Get("transaction")})
		}))
	})
	defer create.Release()
	ended := make(chan struct{})
	end := callback(func(js.Value) { close(ended) })
	defer end.Release()
	request.Set("onupgradeneeded", create)
	request.Set("onsuccess", end)
	request.Set("onerror", end)
	<-ended

	if exception := request.Get("error"); exception.Truthy() {
		return nil, errorOf(exception)
	}
	db := &Database{conn: request.Get("result")}
	// Whoever deletes or upgrades the database waits until every connection has closed.
	db.giveWay = callback(func(js.Value) { db.conn.Call("close") })
	db.conn.Set("onversionchange", db.giveWay)
	if failure != nil {
		db.Close()
		return nil, failure
	}
	return db, nil
}

// Has reports whether the database has an object store.
func (db *Database) Has(store string) bool {
	return db.conn.Get("objectStoreNames").Call("contains", store).Bool()
}

// Close lets the running transactions end, and allows no more.
func (db *Database) Close() {
	db.conn.Set("onversionchange", nil)
	db.giveWay.Release()
	db.conn.Call("close")
}
