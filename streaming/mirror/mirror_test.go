package mirror_test

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"log/slog"
	"net"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/streaming/mirror"
	"github.com/google/go-cmp/cmp"
)

func TestAClientLearnsTheWorldFromTheServer(t *testing.T) {
	bounds := &streaming.Box{Min: streaming.Coord{X: -9, Z: -2}, Max: streaming.Coord{X: 7, Z: 1 << 30}}
	grid := streaming.Grid{ChunkSize: streaming.Vec3{X: 16, Z: 0.5}, Bounds: bounds}
	bothKinds(t, func(t *testing.T, s shape) {
		r := newRig(t, shape{grid, s.levels}, mixedLand, mirror.Config[[]byte]{WorldID: "Wiese ü"})
		g := r.join(at(0, 1), onLine(time.Second, 0))
		want := mirror.WorldInfo{ID: "Wiese ü", Grid: grid, Levels: max(s.levels, 1)}
		if diff := cmp.Diff(want, must(g.client.World(t.Context()))(t)); diff != "" {
			t.Error(diff)
		}
		_, err := g.client.LoadLevel(t.Context(), lod.Key{Level: uint8(want.Levels)})
		wantError(t, err, streaming.ErrInvalid, "the server has no level")
	})
}

// talker is a Player or a Client.
type talker interface {
	Send([]byte) error
	Messages() iter.Seq[[]byte]
	Err() error
	Close() error
}

func TestMessagesArriveOnceAndInOrderAndThoseBeforeCloseStillDo(t *testing.T) {
	for name, limit := range map[string]int{"to the client": 1 << 20, "to the server": 64 << 10} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T) {
				r := newRig(t, shape{flatGrid, 0}, heavyLand, mirror.Config[[]byte]{})
				g := r.join(at(0, 3), onLine(30*time.Millisecond, 0))
				var from, to talker = g.player, g.client
				if limit < 1<<20 {
					from, to = to, from
				}
				wantError(t, from.Send(make([]byte, limit+1)), streaming.ErrLimit, strconv.Itoa(limit))
				want := [][]byte{{}, make([]byte, limit)}
				for i := range 1000 {
					want = append(want, []byte(strconv.Itoa(i)))
				}
				for _, message := range want {
					reused := bytes.Clone(message)
					check(t, from.Send(reused))
					clear(reused)
				}
				closed := make(chan error)
				go func() { closed <- from.Close() }()
				var got [][]byte
				r.until("the connection has ended", func() bool {
					ended := to.Err() != nil
					for message := range to.Messages() {
						got = append(got, message)
						break // the rest must stay
					}
					got = slices.AppendSeq(got, to.Messages())
					return ended
				})
				check(t, <-closed)
				if !slices.EqualFunc(got, want, bytes.Equal) {
					t.Errorf("%d messages came, which are not the %d that were sent", len(got), len(want))
				}
				wantError(t, to.Err(), io.EOF, "closed")
				wantError(t, from.Send(nil), net.ErrClosed, "closed")
			})
		})
	}
}

func TestConnectClearsErrAndReplacesALiveConnection(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		r := newRig(t, shape{flatGrid, 0}, heavyLand, mirror.Config[[]byte]{})
		g := r.join(at(0, 1))
		r.settle()
		g.line.change(func() { g.line.cut = true })
		r.tick()
		wantError(t, g.client.Err(), io.ErrClosedPipe, "lost")
		wantError(t, g.client.Send(nil), io.ErrClosedPipe, "lost")
		must(g.client.Load(t.Context(), streaming.Coord{}))(t)
		g.connect()
		check(t, g.client.Err())

		first := g.player
		check(t, first.Send([]byte("for the old connection")))
		r.tick()
		g.player = nil // the server's game has not noticed
		g.connect()
		r.edit(streaming.Coord{}, flipMiddle)
		r.settle()
		wantError(t, first.Err(), io.EOF, "new connection")
		if old := slices.Collect(g.client.Messages()); len(old) > 0 {
			t.Errorf("the new connection gave %q", old)
		}
	})
}

func TestAChunkThatTheServerNoLongerVouchesForIsNotGivenOut(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		r := newRig(t, shape{flatGrid, 0}, heavyLand, mirror.Config[[]byte]{})
		g := r.join(at(0, 1))
		for _, then := range []func(){func() {}, g.connect} {
			g.moveTo(streaming.Vec3{})
			r.settle()
			g.moveTo(streaming.Vec3{X: 100})
			then()
			r.settle()
			_, err := g.client.Load(t.Context(), streaming.Coord{})
			wantError(t, err, lod.ErrNotReady, "")
		}
	})
}

func TestAChunkThatLeavesWhileItIsOnOfferIsNotGivenOut(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		r := newRig(t, shape{flatGrid, 0}, mixedLand, mirror.Config[[]byte]{})
		g := r.join(at(0, 1), onLine(time.Second, 0))
		r.settle()
		g.moveTo(streaming.Vec3{X: 100})
		r.settle()

		// The client still has the chunks, and takes the offer. Its answer comes when they have left again.
		g.setOnServer(at(0, 1))
		r.run(time.Second / 2)
		g.setOnServer(at(100, 1))
		load := func() error {
			_, err := g.client.Load(t.Context(), streaming.Coord{})
			return err
		}
		r.until("the client takes the offer", func() bool { return load() == nil })
		r.run(5 * time.Second)
		wantError(t, load(), lod.ErrNotReady, "")
	})
}

func TestAChunkThatWasAskedForTooEarlyLoadsAsSoonAsItIsConfirmed(t *testing.T) {
	bothKinds(t, func(t *testing.T, s shape) {
		r := newRig(t, s, heavyLand, mirror.Config[[]byte]{})
		g := r.join(at(0, 1))
		r.settle()
		g.setOnServer(at(1000, 1))
		r.run(time.Second)
		check(t, g.world.Close()) // so that the client has to load the chunks anew
		g.world = newWorld(t, s, worldConfig{source: g.client, budget: 500})
		g.ownID = must(g.world.Add(g.own))(t)
		r.tick()
		g.moveTo(streaming.Vec3{})
		if took := r.settle(); took > 10*tickTime {
			t.Errorf("the return took %v", took)
		}
	})
}

func TestAChunkThatCannotBeEncodedFailsAloneAndIsTriedAgain(t *testing.T) {
	for words, fail := range map[string]func() error{
		"out of ink": func() error { return errors.New("out of ink") },
		"panic":      func() error { panic("no") },
	} {
		t.Run(words, func(t *testing.T) {
			bothKinds(t, func(t *testing.T, s shape) {
				var log strings.Builder
				r := newRig(t, s, heavyLand, mirror.Config[[]byte]{Logger: slog.New(slog.NewTextHandler(&log, nil))})
				r.codec.before = func(data []byte) error {
					if bytes.Equal(data, heavyLand(lod.Key{})) {
						return fail()
					}
					return nil
				}
				g, _ := r.join(at(0, 1)), r.join(at(0, 1))
				r.run(time.Second)
				_, err := g.client.Load(t.Context(), streaming.Coord{})
				wantError(t, err, nil, "could not encode")
				must(g.client.Load(t.Context(), streaming.Coord{X: 1}))(t)
				if text := log.String(); strings.Count(text, "\n") != 1 || !strings.Contains(text, words) || !strings.Contains(text, "level 0 (0, 0, 0)") {
					t.Errorf("the log is %s", text)
				}
				r.codec.before = nil
				r.settle()
			})
		})
	}
}

func TestAChunkAtTheLimitArrivesAndALargerOneIsRefused(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		var log strings.Builder
		land := func(lod.Key) []byte { return make([]byte, 16<<20) }
		r := newRig(t, shape{flatGrid, 0}, land, mirror.Config[[]byte]{Logger: slog.New(slog.NewTextHandler(&log, nil))})
		g := r.join(at(0, 0))
		r.settle()
		r.edit(streaming.Coord{}, func(data *[]byte) { *data = make([]byte, 16<<20+1) })
		r.run(2 * tickTime)
		_, err := g.client.Load(t.Context(), streaming.Coord{})
		wantError(t, err, nil, "could not encode")
		if !strings.Contains(log.String(), "above the limit of 16777216") {
			t.Errorf("the log is %s", &log)
		}
	})
}

func TestAPlayerEndsWithItsLoaderOrItsServer(t *testing.T) {
	bothKinds(t, func(t *testing.T, s shape) {
		r := newRig(t, s, mixedLand, mirror.Config[[]byte]{})
		removed, other := r.join(at(0, 1)), r.join(at(0, 1))
		r.settle()
		check(t, r.world.Remove(removed.id))
		r.tick()
		wantError(t, removed.player.Err(), streaming.ErrUnknownLoader, "removed")
		wantError(t, removed.client.Err(), io.EOF, "removed")
		check(t, r.server.Close())
		r.tick()
		wantError(t, other.player.Err(), net.ErrClosed, "server was closed")
		wantError(t, other.client.Err(), io.EOF, "server was closed")
	})
}

func TestMemoryDoesNotFollowTheDistanceTravelled(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		r := newRig(t, shape{flatGrid, 2}, heavyLand, mirror.Config[[]byte]{})
		g := r.join(at(0, 1), func(g *guest) { g.config.MaxBytes = 200_000 })
		fly := func() int {
			for range 100 {
				g.moveTo(g.loader.Pos.Add(streaming.Vec3{X: 4}))
				r.tick()
			}
			r.settle()
			return liveHeap()
		}
		if before, after := fly(), fly(); after-before > 300<<10 {
			t.Errorf("the heap grew by %d bytes", after-before)
		}
	})
}

func TestASlowCodecIsSpreadOverTicksAndPlayersTakeTurns(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		r := newRig(t, shape{flatGrid, 0}, smallLand, mirror.Config[[]byte]{TimeBudget: 10 * time.Millisecond})
		r.codec.before = func([]byte) error {
			time.Sleep(time.Millisecond)
			return nil
		}
		r.join(at(1000, 10))
		last := r.join(at(0, 1))
		for range 3 {
			before := r.codec.encodes
			r.tick()
			if n := r.codec.encodes - before; n == 0 || n > 11 {
				t.Errorf("a tick encoded %d chunks", n)
			}
		}
		must(last.client.Load(t.Context(), streaming.Coord{}))(t)
	})
}

func TestMisuseGetsAnErrorThatNamesIt(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		r := newRig(t, shape{flatGrid, 0}, mixedLand, mirror.Config[[]byte]{})
		codec := &bytesCodec{}
		for words, c := range map[string]mirror.Config[[]byte]{
			"Codec": {}, "Rate": {Codec: codec, Rate: -1}, "TimeBudget": {Codec: codec, TimeBudget: -1},
			"WorldID": {Codec: codec, WorldID: strings.Repeat("x", 1025)},
		} {
			_, err := r.world.serve(c)
			wantError(t, err, nil, "Config."+words)
		}
		for words, c := range map[string]mirror.ClientConfig[[]byte]{"Codec": {}, "MaxBytes": {Codec: codec, MaxBytes: -1}} {
			_, err := mirror.NewClient(c)
			wantError(t, err, streaming.ErrInvalid, "ClientConfig."+words)
		}
		_, err := mirror.Serve(nil, r.config)
		wantError(t, err, streaming.ErrInvalid, "streamer is nil")
		_, err = mirror.ServeLevels(nil, r.config)
		wantError(t, err, streaming.ErrInvalid, "pyramid is nil")
		_, err = r.server.Join(nil, 1)
		wantError(t, err, streaming.ErrInvalid, "connection is nil")

		client := must(mirror.NewClient(mirror.ClientConfig[[]byte]{Codec: codec}))(t)
		_, err = client.World(t.Context())
		wantError(t, err, net.ErrClosed, "call Connect")
		wantError(t, client.Send(nil), net.ErrClosed, "call Connect")
		wantError(t, client.Connect(nil), streaming.ErrInvalid, "connection is nil")
		check(t, client.Close())

		l := new(line)
		serverEnd, clientEnd := l.ends()
		_, err = r.server.Join(serverEnd, 0)
		wantError(t, err, streaming.ErrUnknownLoader, "")
		wantError(t, client.Connect(clientEnd), net.ErrClosed, "client was closed")
		synctest.Wait()
		if !l.up.readerGone || !l.down.readerGone {
			t.Error("a connection that was refused is still open")
		}
		check(t, r.server.Close())
		_, err = r.server.Join(serverEnd, must(r.world.Add(at(0, 0)))(t))
		wantError(t, err, net.ErrClosed, "server was closed")
	})
}
