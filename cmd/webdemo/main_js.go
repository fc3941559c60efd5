package main

import (
	"encoding/binary"
	"encoding/json"
	"log"
	"math"
	"syscall/js"
	"time"

	"github.com/chunkstream/chunkstream/cmd/webdemo/internal/game"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/tiles"
)

func main() {
	sink := new(chunkSink)
	g, err := game.New(sink)
	if err != nil {
		log.Fatal(err)
	}
	exportEngine(g)
	exportDemo(g, sink)
	select {}
}

// exportEngine defines the four functions that any front end can rely on.
func exportEngine(g *game.Game) {
	var packed []float32
	var raw []byte
	export(js.Global(), "collectFrameStats", func([]js.Value) any {
		packed, raw = g.Stats().Pack(packed), raw[:0]
		for _, v := range packed {
			raw = binary.LittleEndian.AppendUint32(raw, math.Float32bits(v))
		}
		// A new array each time, so that the caller can keep or transfer it.
		return js.Global().Get("Float32Array").New(bytesToJS(raw).Get("buffer"))
	})
	export(js.Global(), "isAnimating", func([]js.Value) any { return g.IsFlying() })
	export(js.Global(), "takeAnimationCompleted", func([]js.Value) any { return g.TakeArrived() })
	export(js.Global(), "isChunkLoadedAt", func(args []js.Value) any {
		return g.IsChunkLoadedAt(streaming.Vec3{X: number(args, 0), Y: number(args, 1), Z: optionalNumber(args, 2)})
	})
}

// exportDemo defines the TileDemo of web/pages/demo/worker.ts.
func exportDemo(g *game.Game, sink *chunkSink) {
	demo := js.Global().Get("Object").New()
	export(demo, "describe", func([]js.Value) any { return toJSON(g.Describe()) })
	export(demo, "command", func(args []js.Value) any { return errorText(g.Command([]byte(args[0].String()))) })
	export(demo, "step", func(args []js.Value) any {
		sink.listener = args[1]
		return errorText(g.Step(time.Duration(number(args, 0) * float64(time.Millisecond))))
	})
	export(demo, "stats", func([]js.Value) any { return toJSON(g.OwnStats().AppendStats(nil)) })
	export(demo, "scene", func([]js.Value) any { return toJSON(g.Scene()) })
	export(demo, "inspect", func([]js.Value) any { return toJSON(g.Inspect()) })
	js.Global().Set("tileDemo", demo)
}

// chunkSink hands chunks to the listener of the step that is running.
type chunkSink struct{ listener js.Value }

func (s *chunkSink) Put(_ int, c streaming.Coord, chunk *tiles.Chunk) {
	cells, rects := game.Flatten(chunk)
	s.listener.Call("put", c.X, c.Y, bytesToJS(cells), bytesToJS(rects))
}

func (s *chunkSink) Drop(_ int, c streaming.Coord) { s.listener.Call("drop", c.X, c.Y) }

func export(object js.Value, name string, f func(args []js.Value) any) {
	object.Set(name, js.FuncOf(func(_ js.Value, args []js.Value) any { return f(args) }))
}

// number returns NaN for anything else, since a panic would end the module. Even
// Value.Type panics on a BigInt.
func number(args []js.Value, i int) float64 {
	if i >= len(args) || !js.Global().Get("Number").Call("isFinite", args[i]).Bool() {
		return math.NaN()
	}
	return args[i].Float()
}

func optionalNumber(args []js.Value, i int) float64 {
	if i >= len(args) {
		return 0
	}
	return number(args, i)
}

func bytesToJS(b []byte) js.Value {
	array := js.Global().Get("Uint8Array").New(len(b))
	js.CopyBytesToJS(array, b)
	return array
}

func toJSON(v any) string {
	text, err := json.Marshal(v)
	if err != nil {
		log.Fatal(err)
	}
	return string(text)
}

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}
