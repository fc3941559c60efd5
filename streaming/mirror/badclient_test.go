package mirror_test

import (
	"bytes"
	"context"
	"io"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/mirror"
)

// joinRaw joins a loader, and returns the client's end of its line.
func (r *rig) joinRaw(l streaming.Loader) (*mirror.Player, streaming.LoaderID, *end) {
	id := must(r.world.Add(l))(r.t)
	serverEnd, clientEnd := new(line).ends()
	return must(r.server.Join(serverEnd, id))(r.t), id, clientEnd
}

func liveHeap() int {
	runtime.GC()
	return heapObjects()
}

// keepWriting sends the greeting, and then the same frames until the line is closed.
func keepWriting(conn *end, frames []byte) {
	for _, err := conn.Write([]byte(greeting)); err == nil; {
		_, err = conn.Write(frames)
	}
}

var misbehaviours = map[string]func(*end){
	"never reads":   func(conn *end) { _, _ = conn.Write([]byte(greeting)) },
	"never takes":   func(conn *end) { (&plainClient{conn: conn, neverTakes: true}).start() },
	"never answers": func(conn *end) { (&plainClient{conn: conn, reply: func(int) []byte { return nil }}).start() },
	"doubts everything": func(conn *end) {
		doubt := func(keys int) []byte { return frame(answerFrame, bytes.Repeat([]byte{255}, (keys+7)/8)) }
		(&plainClient{conn: conn, neverTakes: true, reply: doubt}).start()
	},
	"floods": func(conn *end) { go keepWriting(conn, frame(messageFrame, make([]byte, 60_000))) },
}

func TestABadClientSlowsNoOtherAndCostsBoundedMemory(t *testing.T) {
	// joinTime is how long a good client takes beside another, whose loader flies on, and what that flight adds to the heap.
	joinTime := func(t *testing.T, misbehave func(*end)) (took time.Duration, grown int) {
		inBubble(t, func(t *testing.T) {
			r := newRig(t, shape{flatGrid, 2}, mixedLand, mirror.Config[[]byte]{})
			bad, id, conn := r.joinRaw(at(1000, 3))
			misbehave(conn)
			x := 1000.0
			r.afterWorldTick = func() {
				x += 20
				check(t, r.world.Set(id, at(x, 3)))
			}
			r.run(5 * time.Second)
			before := liveHeap()
			r.run(5 * time.Second)
			grown = liveHeap() - before
			g := r.join(at(0, 6), onLine(20*time.Millisecond, 100_000))
			took = r.until("the good client has its view", func() bool {
				_, differs := r.firstDifference(g.loader, r.world, g.world)
				return !differs
			})
			check(t, bad.Err())
		})
		return took, grown
	}
	alone, _ := joinTime(t, func(conn *end) { (&plainClient{conn: conn}).start() })
	for name, misbehave := range misbehaviours {
		t.Run(name, func(t *testing.T) {
			if took, grown := joinTime(t, misbehave); took > alone+2*tickTime || grown > 100<<10 {
				t.Errorf("a join took %v, against %v; the heap grew by %d bytes", took, alone, grown)
			}
		})
	}
}

func TestAFloodIsReadAtALimitedRateAndATickSeesLittleOfIt(t *testing.T) {
	for name, c := range map[string]struct {
		frame              []byte
		bytes, mostPerTick int
	}{
		"keep-alives":    {frame(keepAliveFrame), 2 * 16384, 0},
		"empty messages": {frame(messageFrame), 2 * 16384, 256},
		"large messages": {frame(messageFrame, make([]byte, 64<<10)), 1 << 20, 4},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T) {
				r := newRig(t, shape{flatGrid, 0}, mixedLand, mirror.Config[[]byte]{})
				player, _, conn := r.joinRaw(at(0, 0))
				go keepWriting(conn, bytes.Repeat(c.frame, 1+4096/len(c.frame)))
				for range time.Second / tickTime {
					r.tick()
					if n := len(slices.Collect(player.Messages())); n > c.mostPerTick {
						t.Fatalf("a tick got %d messages", n)
					}
				}
				conn.line.change(func() {
					if read := conn.line.up.read; read > c.bytes*5/4 {
						t.Errorf("%d bytes were read in a second", read)
					}
				})
				check(t, player.Err())
			})
		})
	}
}

func TestAClientHearsOfNothingOutsideWhatItsLoaderKeeps(t *testing.T) {
	bothKinds(t, func(t *testing.T, s shape) {
		r := newRig(t, s, heavyLand, mirror.Config[[]byte]{})
		r.join(at(20, 8)) // so that far chunks are in memory, and encoded
		loader := at(0, 2)
		_, id, conn := r.joinRaw(loader)
		spy := &plainClient{conn: conn}
		spy.start()
		for _, step := range []float64{0, 1, 1, 9, -30, 2} {
			loader.Pos.X += step
			check(t, r.world.Set(id, loader))
			kept := slices.Collect(s.around(loader.Pos, loader.UnloadRadius))
			r.run(time.Second)
			spy.with(func() {
				for _, k := range spy.mentioned {
					if !slices.Contains(kept, k) {
						t.Fatalf("at %v the client heard of %v", loader.Pos, k)
					}
				}
				spy.mentioned = nil
				for k := range spy.chunks {
					if !slices.Contains(kept, k) {
						t.Fatalf("at %v the client was not told that %v has left", loader.Pos, k)
					}
				}
			})
		}
	})
}

func TestAnswersThatAreHeldBackFetchNothingThatHasLeft(t *testing.T) {
	bothKinds(t, func(t *testing.T, s shape) {
		r := newRig(t, s, heavyLand, mirror.Config[[]byte]{})
		_, id, conn := r.joinRaw(at(0, 8))
		var answers []byte
		spy := &plainClient{conn: conn, reply: func(keys int) []byte {
			answers = append(answers, frame(answerFrame, make([]byte, (keys+7)/8))...)
			return nil
		}}
		spy.start()
		r.run(time.Second)
		early := slices.Clone(answers)
		check(t, r.world.Set(id, at(1000, 8)))
		r.run(time.Second)
		spy.send(early)
		r.run(time.Second)
		if len(early) == 0 || len(spy.chunks) > 0 || spy.err != nil {
			t.Errorf("%d bytes of answers fetched %d chunks, with error %v", len(early), len(spy.chunks), spy.err)
		}
	})
}

func TestAMalformedClientIsDroppedAndToldWhy(t *testing.T) {
	for words, sends := range map[string][]byte{
		// The protocol has no way to ask for a chunk.
		"kind 16 cannot come here": frame(offerRecord, make([]byte, 16), farKey(0, 1000, 0, 0)),
		"above its limit of 65536": append([]byte{messageFrame}, varint(65537)...),
		"piece that was not sent":  bytes.Repeat(frame(takenFrame), 2),
		"offer that was not made":  bytes.Repeat(frame(answerFrame), 2),
		"does not fit an offer":    frame(answerFrame, make([]byte, 8)),
		"more messages than":       frame(receivedFrame, varint(1)),
		"not one varint":           frame(receivedFrame),
	} {
		inBubble(t, func(t *testing.T) {
			r := newRig(t, shape{flatGrid, 0}, mixedLand, mirror.Config[[]byte]{})
			player, _, conn := r.joinRaw(at(0, 1))
			r.tick()
			must(conn.Write(append([]byte(greeting), sends...)))(t)
			heard := must(io.ReadAll(conn))(t)
			wantError(t, player.Err(), nil, words)
			if !bytes.Contains(heard, []byte(words)) {
				t.Errorf("the client was told %q", heard)
			}
		})
	}
}

func TestAClientOfAnotherProtocolIsNamed(t *testing.T) {
	for words, first := range map[string]string{
		`version "2"`: "chunkstream mirror 2\r\n", "HTTP client": "GET / HTTP/1.1\r\n", "speaks TLS": "\x16\x03\x01\x02\x00",
	} {
		inBubble(t, func(t *testing.T) {
			r := newRig(t, shape{flatGrid, 0}, mixedLand, mirror.Config[[]byte]{})
			player, _, conn := r.joinRaw(at(0, 1))
			must(conn.Write([]byte(first)))(t)
			r.tick()
			wantError(t, player.Err(), mirror.ErrIncompatible, words)
		})
	}
}

func TestASilentClientIsDroppedAndAnIdleOneIsNot(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		r := newRig(t, shape{flatGrid, 0}, mixedLand, mirror.Config[[]byte]{})
		silent, _, _ := r.joinRaw(at(0, 1))
		idle := r.join(at(0, 1))
		r.settle()
		before := idle.line.bytes()
		time.Sleep(time.Minute)
		wantError(t, silent.Err(), context.DeadlineExceeded, "silent")
		check(t, idle.player.Err())
		check(t, idle.client.Err())
		if n := idle.line.bytes() - before; n > 50 {
			t.Errorf("an idle minute took %d bytes", n)
		}
	})
}

func TestAClientThatLeavesMessagesUnreadIsDropped(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		r := newRig(t, shape{flatGrid, 0}, mixedLand, mirror.Config[[]byte]{})
		player, _, _ := r.joinRaw(at(0, 1))
		sent := 0
		for player.Send(make([]byte, 1<<20)) == nil && sent < 100 {
			sent++
			r.tick()
		}
		wantError(t, player.Err(), streaming.ErrLimit, "4 MiB unread")
		if sent > 6 {
			t.Errorf("%d MiB were taken", sent)
		}
	})
}
