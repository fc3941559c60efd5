package webhost

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"iter"
	"math"
	"syscall/js"

	"github.com/chunkstream/chunkstream/streaming"
)

// Page is the web page that a game runs in. It belongs to the main goroutine.
type Page struct {
	bridge js.Value // the Bridge of web/pages/host/bridge.ts

	// The page has these already.
	alert, task string
	percent     int

	packed []float32
	raw    []byte
}

// Run plays a game in the page that started the module. If the game returns an error or panics, the page says why.
func Run(game func(*Page) error) {
	p := &Page{bridge: js.Global().Get("webhost")}
	defer func() {
		if thrown := recover(); thrown != nil {
			p.post("error", "message", fmt.Sprint(thrown))
			panic(thrown) // for the stack, in the console
		}
	}()
	var layout []any
	for _, word := range streaming.StatsLayout() {
		layout = append(layout, word)
	}
	p.post("ready", "layout", layout)
	if err := game(p); err != nil {
		p.post("error", "message", err.Error())
	}
}

// Canvas returns the OffscreenCanvas, for render.NewOnCanvas. The page sets its size, so leave the renderer's alone.
func (p *Page) Canvas() js.Value { return p.bridge.Get("canvas") }

// Address returns the page's URL.
func (p *Page) Address() string { return p.bridge.Get("address").String() }

// Frames yields a frame for each refresh of the screen, for ever. They keep coming
// while the device is busy with a picture, and four times a second in a hidden tab.
func (p *Page) Frames() iter.Seq[Frame] {
	return func(yield func(Frame) bool) {
		came := make(chan []js.Value, 1)
		listener := js.FuncOf(func(_ js.Value, args []js.Value) any {
			came <- args
			return nil
		})
		defer listener.Release()
		for {
			p.bridge.Call("requestFrame", listener)
			args := <-came
			if !yield(readFrame(args[0].String(), args[1])) {
				return
			}
		}
	}
}

func readFrame(text string, messages js.Value) (f Frame) {
	if err := json.Unmarshal([]byte(text), &f); err != nil {
		panic(fmt.Errorf("the page's script does not match the module: %w", err))
	}
	for i := range messages.Length() {
		m := messages.Index(i)
		f.Messages = append(f.Messages, Message{m.Get("name").String(), bytesFromJS(m.Get("body"))})
	}
	return f
}

// Paint calls draw if a picture is due and the device is free. Call it in every frame, and say whether
// the scene has changed in that frame. The page remembers that, and knows of resizes and restored contexts.
func (p *Page) Paint(changed bool, draw func() error) error {
	if !p.bridge.Call("beginPicture", changed).Bool() {
		return nil
	}
	defer p.bridge.Call("endPicture")
	return draw()
}

// Say shows a text for a few seconds.
func (p *Page) Say(text string) {
	if text != "" {
		p.post("news", "text", text)
	}
}

// Alert shows a text until the next call. An empty one shows nothing. It may be called in every frame.
func (p *Page) Alert(text string) {
	if text != p.alert {
		p.alert = text
		p.post("alert", "text", text)
	}
}

// Progress shows a bar until a call with an empty task. It may be called in every frame.
func (p *Page) Progress(task string, fraction float64) {
	percent := int(100 * fraction)
	if task != p.task || task != "" && percent != p.percent {
		p.task, p.percent = task, percent
		p.post("progress", "task", task, "fraction", fraction)
	}
}

// SendStats hands a frame's stats to the page's onStats.
func (p *Page) SendStats(stats streaming.FrameStats) {
	p.packed, p.raw = stats.Pack(p.packed), p.raw[:0]
	for _, v := range p.packed {
		p.raw = binary.LittleEndian.AppendUint32(p.raw, math.Float32bits(v))
	}
	p.post("stats", "frame", js.Global().Get("Float32Array").New(bytesToJS(p.raw).Get("buffer")))
}

// Send calls the page's listener of that name. A []byte arrives as a Uint8Array, and any other body by way of JSON.
func (p *Page) Send(name string, body any) error {
	if b, ok := body.([]byte); ok {
		p.post("game", "name", name, "body", bytesToJS(b))
		return nil
	}
	text, err := json.Marshal(body)
	if err != nil {
		return fmt.Errorf("sending %q to the page: %w", name, err)
	}
	p.post("game", "name", name, "body", string(text))
	return nil
}

// post sends a ToPage of web/pages/host/protocol.ts. Its fields are given as names and values in turn.
func (p *Page) post(kind string, fields ...any) {
	message := map[string]any{"type": kind}
	for i := 0; i < len(fields); i += 2 {
		message[fields[i].(string)] = fields[i+1]
	}
	js.Global().Call("postMessage", message)
}

func bytesToJS(b []byte) js.Value {
	array := js.Global().Get("Uint8Array").New(len(b))
	js.CopyBytesToJS(array, b)
	return array
}

func bytesFromJS(array js.Value) []byte {
	b := make([]byte, array.Length())
	js.CopyBytesToGo(b, array)
	return b
}
