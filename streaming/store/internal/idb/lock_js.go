package idb

import "syscall/js"

// TryLock takes a lock that all tabs and workers of the origin share, unless one of them has it.
// The browser frees it when its holder ends. Where there are no Web Locks, as on a page from
// another machine without TLS, it takes nothing and reports success.
func TryLock(name string) (unlock func(), ok bool) {
	var resolve js.Value
	keep := callback(func(f js.Value) { resolve = f })
	defer keep.Release()
	held := js.Global().Get("Promise").New(keep)
	unlock = func() { resolve.Invoke() }

	free := make(chan bool, 1)
	answered := js.FuncOf(func(_ js.Value, args []js.Value) any {
		free <- !args[0].IsNull()
		return held // the lock lasts until this resolves
	})
	defer answered.Release()

	locks := js.Global().Get("navigator")
	if locks.Truthy() {
		locks = locks.Get("locks")
	}
	if !locks.Truthy() {
		return unlock, true
	}
	denied := callback(func(js.Value) { free <- true })
	defer denied.Release()
	locks.Call("request", name, map[string]any{"ifAvailable": true}, answered).Call("catch", denied)
	if !<-free {
		unlock()
		return nil, false
	}
	return unlock, true
}
