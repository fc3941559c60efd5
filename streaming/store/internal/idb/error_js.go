package idb

import "syscall/js"

// Error is an exception of the browser's.
type Error struct{ Name, Message string }

func (e Error) Error() string {
	if e.Message == "" {
		return e.Name
	}
	return e.Name + ": " + e.Message
}

func errorOf(exception js.Value) Error {
	if exception.Type() != js.TypeObject {
		return Error{Name: "AbortError"}
	}
	return Error{exception.Get("name").String(), exception.Get("message").String()}
}

// try runs calls into JavaScript, and returns what they throw.
func try(calls func()) (err error) {
	defer func() {
		switch thrown := recover().(type) {
		case nil:
		case js.Error:
			err = errorOf(thrown.Value)
		default:
			panic(thrown)
		}
	}()
	calls()
	return nil
}

// callback wraps a function that takes an event or a result. It must not wait.
func callback(f func(js.Value)) js.Func {
	return js.FuncOf(func(_ js.Value, args []js.Value) any {
		f(args[0])
		return nil
	})
}
