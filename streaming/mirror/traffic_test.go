package mirror_test

import (
	"bytes"
	"maps"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/streaming/mirror"
)

func TestFiftyPlayersAtOneSpawnHaveEachVersionEncodedOnce(t *testing.T) {
	bothKinds(t, func(t *testing.T, s shape) {
		r := newRig(t, s, mixedLand, mirror.Config[[]byte]{})
		for i := range 50 {
			r.join(at(0, 2), onLine(time.Duration(i)*time.Millisecond, 0))
			r.run(time.Duration(i%2) * tickTime)
		}
		r.settle()
		chunks := len(slices.Collect(s.around(streaming.Vec3{}, 2)))
		r.edit(streaming.Coord{}, func(data *[]byte) { *data = append(*data, 1) })
		r.settle()
		r.guests[0].restart()
		r.settle()
		if want := chunks + max(s.levels, 1); r.codec.encodes != want {
			t.Errorf("%d chunks and one edit were encoded %d times; want %d", chunks, r.codec.encodes, want)
		}
	})
}

// messageDelay sends a message to a guest, and returns how long it takes while the ticks go on.
func (g *guest) messageDelay() time.Duration {
	start, arrived := time.Now(), make(chan time.Duration, 1)
	check(g.rig.t, g.player.Send([]byte("duck!")))
	go func() {
		for len(slices.Collect(g.client.Messages())) == 0 && time.Since(start) < time.Minute {
			time.Sleep(5 * time.Millisecond)
		}
		arrived <- time.Since(start)
	}()
	g.rig.until("the message has come", func() bool { return len(arrived) > 0 })
	return <-arrived
}

func TestOnASlowLineAMessageOvertakesTheHorizonAndTheGroundComesFirst(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		const rate = 125_000
		s := shape{flatGrid, 7}
		r := newRig(t, s, func(k lod.Key) []byte {
			if k == (lod.Key{Level: 5, Pos: streaming.Coord{X: 3}}) {
				return noise(randomAt(k), 200_000, 256) // a message overtakes a large chunk too
			}
			return heavyLand(k)
		}, mirror.Config[[]byte]{})
		g := r.join(at(0, 4), onLine(50*time.Millisecond, rate))
		start := time.Now()
		var order []lod.Key
		r.afterWorldTick = func() { order = append(order, g.changed...) }
		var worst time.Duration
		for r.tick(); !g.upToDate() && time.Since(start) < time.Minute; {
			worst = max(worst, g.messageDelay())
		}
		took, least := time.Since(start), time.Duration(g.line.bytes())*time.Second/rate
		t.Logf("the slowest message took %v; the join took %v, and its bytes need %v", worst, took, least)
		if worst > 300*time.Millisecond || took > least+time.Second {
			t.Error("a message was late, or the line was not kept busy")
		}
		if own := slices.Index(order, lod.Key{}); own < 0 || own > 3 {
			t.Errorf("the player's own chunk came as number %d", own)
		}
		for c := range s.box(g.loader.Pos, 1, 0).All() {
			if n := slices.Index(order, lod.Key{Pos: c}); n < 0 || n > len(order)/6 {
				t.Errorf("%v came as number %d of %d", c, n, len(order))
			}
		}
	})
}

func TestAFastLineIsFilledHoweverLongItIs(t *testing.T) {
	for _, delay := range []time.Duration{time.Millisecond, 50 * time.Millisecond, 150 * time.Millisecond} {
		inBubble(t, func(t *testing.T) {
			r := newRig(t, shape{flatGrid, 0}, heavyLand, mirror.Config[[]byte]{})
			g := r.join(at(0, 18), onLine(delay, 1_250_000))
			took, least := r.settle(), time.Duration(g.line.bytes())*time.Second/1_250_000
			t.Logf("with a round trip of %v the join took %v, and its bytes need %v", 2*delay, took, least)
			if took > least+time.Second/2+30*delay {
				t.Error("the line was not kept busy")
			}
		})
	}
}

func TestAClientWithSlowFramesStillGetsItsLinesRate(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		const frameTime, idleTime = 410 * time.Millisecond, 10 * time.Millisecond
		r := newRig(t, shape{flatGrid, 0}, heavyLand, mirror.Config[[]byte]{})
		g := r.join(at(0, 10), onLine(time.Millisecond, 1_250_000))
		g.line.change(func() {
			g.line.late = func(due time.Time) time.Time {
				if frameStart := due.Truncate(frameTime); due.Sub(frameStart) < frameTime-idleTime {
					return frameStart.Add(frameTime - idleTime)
				}
				return due
			}
		})
		if took := r.settle(); took > 5*time.Second {
			t.Errorf("%d bytes took %v", g.line.bytes(), took)
		}
	})
}

func TestTheWindowFollowsALineThatChanges(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		r := newRig(t, shape{flatGrid, 0}, heavyLand, mirror.Config[[]byte]{})
		g := r.join(at(0, 21), onLine(10*time.Millisecond, 500_000))
		r.run(time.Second)
		g.line.change(func() { g.line.rate = 50_000 })
		r.run(2 * time.Second)
		if took := g.messageDelay(); took > 200*time.Millisecond {
			t.Errorf("on a line that has slowed, a message took %v", took)
		}
		g.line.change(func() { g.line.rate, g.line.delay = 200_000, 100*time.Millisecond })
		r.run(10 * time.Second)
		before := g.line.bytes()
		r.run(2 * time.Second)
		if n := g.line.bytes() - before; n < 360_000 {
			t.Errorf("a line that has become longer carried %d bytes of 400,000", n)
		}
	})
}

func TestAnEditAndATeleportDoNotWaitForTheHorizon(t *testing.T) {
	bothKinds(t, func(t *testing.T, s shape) {
		r := newRig(t, s, heavyLand, mirror.Config[[]byte]{})
		g := r.join(at(0, 12), onLine(50*time.Millisecond, 125_000))
		has := func(k lod.Key) func() bool {
			return func() bool {
				want, _ := r.world.Get(k)
				got, ok := g.world.Get(k)
				return ok && bytes.Equal(got, want)
			}
		}
		r.run(3 * time.Second)
		r.edit(streaming.Coord{}, flipMiddle)
		if took := r.until("the edit has come", has(lod.Key{})); took > 350*time.Millisecond {
			t.Errorf("the edit took %v", took)
		}
		g.moveTo(streaming.Vec3{X: 5000})
		if took := r.until("the ground has come", has(lod.Key{Pos: streaming.Coord{X: 5000}})); took > 700*time.Millisecond {
			t.Errorf("the ground took %v", took)
		}
	})
}

func TestRateHoldsEachPlayerToItsBytesAndTheStatsSayWhoWaits(t *testing.T) {
	bothKinds(t, func(t *testing.T, s shape) {
		const rate = 20_000
		r := newRig(t, s, heavyLand, mirror.Config[[]byte]{Rate: rate})
		near, far := r.join(at(0, 0)), r.join(at(0, 6))
		r.run(4 * time.Second)
		for _, talk := range []int{0, rate / 2} {
			before := far.line.bytes()
			for range 4 * time.Second / tickTime {
				check(t, far.player.Send(make([]byte, talk/20)))
				r.tick()
			}
			if n := far.line.bytes() - before; n < 4*rate*95/100 || n > 4*rate*105/100 {
				t.Errorf("with %d bytes a second of messages, four seconds took %d bytes", talk, n)
			}
		}
		if waiting := slices.Collect(maps.Keys(maps.Collect(r.world.Throttled()))); !slices.Equal(waiting, []streaming.LoaderID{far.id}) {
			t.Errorf("%v wait for the network; want %v", waiting, far.id)
		}
		r.settle()
		r.run(3 * tickTime)
		want := near.line.down.carried + far.line.down.carried
		if got := r.world.traffic(); got.Throttled != 0 || int(got.SentBytes) > want || int(got.SentBytes) < want-4 {
			t.Errorf("at rest the stats are %+v, after %d bytes", got, want)
		}
	})
}

func TestMessagesAboveTheRateDoNotStopTheChunks(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		r := newRig(t, shape{flatGrid, 0}, heavyLand, mirror.Config[[]byte]{Rate: 20_000})
		g := r.join(at(0, 1))
		r.afterWorldTick = func() { check(t, g.player.Send(make([]byte, 3000))) }
		if took := r.settle(); took > 10*time.Second {
			t.Errorf("the join took %v", took)
		}
	})
}

func TestAnEditTravelsAsADifference(t *testing.T) {
	bothKinds(t, func(t *testing.T, s shape) {
		r := newRig(t, s, heavyLand, mirror.Config[[]byte]{})
		g := r.join(at(0, 2))
		r.settle()
		for name, c := range map[string]struct {
			change   func(*[]byte)
			perLevel int
		}{
			"one byte":   {flipMiddle, 36},
			"both ends":  {func(data *[]byte) { *data = slices.Concat([]byte("new"), *data, []byte("new")) }, 36},
			"no change":  {func(*[]byte) {}, 0},
			"two halves": {func(data *[]byte) { *data = slices.Concat((*data)[1000:], (*data)[:1000]) }, 36},
		} {
			const keepAlives = 4
			if n := g.cost(func() { r.edit(streaming.Coord{X: -1}, c.change) }); n > c.perLevel*max(s.levels, 1)+keepAlives {
				t.Errorf("%s took %d bytes", name, n)
			}
		}
	})
}

func TestNothingIsDownloadedTwice(t *testing.T) {
	bothKinds(t, func(t *testing.T, s shape) {
		r := newRig(t, s, heavyLand, mirror.Config[[]byte]{})
		g := r.join(at(0, 4))
		join := g.cost(func() {})
		for name, change := range map[string]func(){
			"a reconnect": g.connect,
			"a restart of the server": func() {
				r.restart()
				g.connect()
			},
		} {
			r.afterWorldTick = func() {
				if len(g.changed) > 0 {
					t.Errorf("after %s, %v have changed", name, g.changed)
				}
			}
			if n := g.cost(change); n > join/200 {
				t.Errorf("%s took %d bytes, and the join %d", name, n, join)
			}
		}
		r.afterWorldTick = nil
		g.cost(func() { g.moveTo(streaming.Vec3{X: 1000}) })
		if n := g.cost(func() { g.moveTo(streaming.Vec3{}) }); n > join/200 {
			t.Errorf("a return took %d bytes, and the join %d", n, join)
		}
	})
}

func TestEqualChunksAreDownloadedOnce(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		r := newRig(t, shape{flatGrid, 0}, func(lod.Key) []byte { return heavyLand(lod.Key{}) }, mirror.Config[[]byte]{})
		g := r.join(at(0, 4))
		if n := g.cost(func() {}); n > 2000+81*25 {
			t.Errorf("81 equal chunks took %d bytes", n)
		}
	})
}

func TestBacklogCountsTheMessagesOnTheirWay(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		r := newRig(t, shape{flatGrid, 0}, mixedLand, mirror.Config[[]byte]{})
		g := r.join(at(0, 0), onLine(0, 100_000))
		for range 100 {
			check(t, g.player.Send(make([]byte, 2000)))
		}
		for _, left := range []int{200_000, 100_000, 0, 0} {
			synctest.Wait()
			if n := g.player.Backlog(); n < left || n > left+7000 {
				t.Errorf("the backlog is %d with %d bytes to go", n, left)
			}
			time.Sleep(time.Second)
		}
	})
}
