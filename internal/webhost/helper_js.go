package webhost

import (
	"context"
	"errors"
	"syscall/js"
)

// Helper is a further worker that runs the same module, since Go's WebAssembly has one thread.
// It is safe for concurrent use, and lasts as long as the page.
type Helper struct {
	ask js.Value
	// waiting holds a channel for each call without a reply, oldest first.
	waiting []chan []byte
	failure error
	failed  chan struct{}
}

// IsHelper reports whether this copy of the module was started as a helper. It must then call [Serve], and not [Run].
func IsHelper() bool { return js.Global().Get("webhost").IsUndefined() }

// Serve answers the calls of the game, one at a time and for ever. answer must not wait for the browser.
func Serve(answer func(request []byte) (reply []byte)) {
	js.Global().Call("serve", js.FuncOf(func(_ js.Value, args []js.Value) any {
		return bytesToJS(answer(bytesFromJS(args[0])))
	}))
	select {}
}

// StartHelpers starts a helper for each processor that the game leaves free: at least one, and no more than most.
func (p *Page) StartHelpers(most int) []*Helper {
	helpers := make([]*Helper, min(max(p.bridge.Get("processors").Int()-1, 1), most))
	for i := range helpers {
		h := &Helper{failed: make(chan struct{})}
		h.ask = p.bridge.Call("startHelper", js.FuncOf(h.hear))
		helpers[i] = h
	}
	return helpers
}

// hear takes a reply, or as a string the reason why there will be no more.
func (h *Helper) hear(_ js.Value, args []js.Value) any {
	switch {
	case h.failure != nil:
	case args[0].Type() == js.TypeString:
		h.failure = errors.New(args[0].String())
		close(h.failed)
	default:
		h.waiting[0] <- bytesFromJS(args[0])
		h.waiting = h.waiting[1:]
	}
	return nil
}

// Call sends a request to the function that the helper serves, and waits for the reply.
func (h *Helper) Call(ctx context.Context, request []byte) ([]byte, error) {
	if h.failure != nil {
		return nil, h.failure
	}
	replied := make(chan []byte, 1)
	h.waiting = append(h.waiting, replied)
	h.ask.Invoke(bytesToJS(request))
	select {
	case reply := <-replied:
		return reply, nil
	case <-h.failed:
		return nil, h.failure
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
