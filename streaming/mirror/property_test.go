package mirror_test

import (
	"bytes"
	"hash/crc32"
	"io"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/chunkstream/chunkstream/internal/property"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/streaming/mirror"
	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/gen"
	"github.com/leanovate/gopter/prop"
)

// play is one run of a property: a server, two guests, and what the chunks must be.
type play struct {
	*rig
	random *rand.Rand // of the present step
	edited map[streaming.Coord][]byte
	// seen has every content that each chunk has had on the server.
	seen   map[sighting]bool
	caches map[*guest]*cacheStore
	// lead is how many moves the clients' positions are ahead of the server's, or if negative behind.
	lead  int
	paths map[*guest][]streaming.Vec3
}

type sighting struct {
	key lod.Key
	sum uint32
}

func pick[V any](r *rand.Rand, choices ...V) V { return choices[r.IntN(len(choices))] }

func newPlay(t *testing.T, seed uint64, lead int) *play {
	r := rand.New(rand.NewPCG(seed, 0))
	s := pick(r, shape{flatGrid, 0}, shape{solidGrid, 0}, shape{flatGrid, 1}, shape{flatGrid, 3}, shape{flatGrid, 4}, shape{solidGrid, 2})
	p := &play{
		rig:    newRig(t, s, mixedLand, mirror.Config[[]byte]{Rate: pick(r, 0, 0, 8000, 100_000)}),
		edited: map[streaming.Coord][]byte{}, seen: map[sighting]bool{}, caches: map[*guest]*cacheStore{},
		lead: lead, paths: map[*guest][]streaming.Vec3{},
	}
	p.afterWorldTick = p.noteContent
	for range 2 {
		p.join(at(0, 1), onLine(pick[time.Duration](r, 0, 5, 40, 150)*time.Millisecond, pick(r, 0, 10_000, 125_000)), func(g *guest) {
			g.workers, g.config.MaxBytes = pick(r, 0, 0, 2), pick(r, 0, 500_000)
			if r.IntN(3) > 0 {
				p.caches[g] = newCacheStore()
				g.config.Cache = p.caches[g]
			}
		})
	}
	return p
}

func (p *play) noteContent() {
	for _, g := range p.guests {
		for k := range p.around(g.loader.Pos, g.loader.UnloadRadius) {
			if content, ok := p.world.Get(k); ok {
				p.seen[sighting{k, crc32.ChecksumIEEE(content)}] = true
			}
		}
	}
}

// tickAndCheck also reconnects the guests whose line was cut, now and then.
func (p *play) tickAndCheck() {
	p.tick()
	for _, g := range p.guests {
		for _, k := range g.changed {
			if content, ok := g.world.Get(k); ok && !p.seen[sighting{k, crc32.ChecksumIEEE(content)}] {
				p.t.Fatalf("the client has content for %v that the server never had", k)
			}
		}
		if err := g.client.Err(); err != nil {
			wantError(p.t, err, io.ErrClosedPipe, "") // a cut, and no fault in the protocol
			if p.random.IntN(3) == 0 {
				g.connect()
			}
		}
	}
}

func (p *play) step(seed uint64) {
	r := rand.New(rand.NewPCG(seed, 1))
	p.random = r
	g := pick(r, p.guests...)
	switch r.IntN(16) {
	case 0, 1, 2, 3:
		p.move(g, pick(r, 1, 1, 2, 3, 20))
	case 4, 5, 6, 7, 8:
		for range pick(r, 1, 1, 10) {
			p.editNear(g)
		}
	case 9:
		p.resize(g)
	case 10, 11:
		g.line.change(func() {
			d := pick(r, &g.line.down, &g.line.down, &g.line.up)
			d.cutAt = d.read + 1 + r.IntN(pick(r, 10, 200, 3000))
		})
	case 12:
		g.connect()
	case 13:
		if r.IntN(2) == 0 {
			p.restart()
			for _, g := range p.guests {
				g.connect()
			}
		}
	default:
		g.stop()
		if cache := p.caches[g]; cache != nil {
			cache.harm(r)
		}
		g.start()
		g.connect()
	}
	for range pick(r, 0, 1, 1, 2, 5, 12) {
		p.tickAndCheck()
	}
}

// move takes a step on the side that leads, and repeats an earlier one on the other.
func (p *play) move(g *guest, reach int) {
	path := p.paths[g]
	if path == nil {
		path = make([]streaming.Vec3, max(p.lead, -p.lead)+1)
	}
	offset := func() float64 { return float64(p.random.IntN(2*reach+1) - reach) }
	path = append(path[1:], path[len(path)-1].Add(streaming.Vec3{X: offset(), Y: offset(), Z: offset()}))
	p.paths[g] = path
	onServer, onClient := g.loader, g.own
	onServer.Pos, onClient.Pos = path[0], path[len(path)-1]
	if p.lead < 0 {
		onServer.Pos, onClient.Pos = onClient.Pos, onServer.Pos
	}
	g.setOnServer(onServer)
	g.setOnClient(onClient)
}

func (p *play) resize(g *guest) {
	radius, round := p.random.IntN(4-2*int(p.grid.ChunkSize.Y)), p.random.IntN(2) == 0
	for _, l := range []*streaming.Loader{&g.loader, &g.own} {
		l.Radius, l.UnloadRadius, l.Round = radius, radius+p.random.IntN(2), round
	}
	g.setOnServer(g.loader)
	g.setOnClient(g.own)
}

func (p *play) editNear(g *guest) {
	r := p.random
	c := pick(r, slices.Collect(p.box(g.loader.Pos, g.loader.UnloadRadius, 0).All())...)
	content := p.modelled(c)
	switch from := r.IntN(len(content) + 1); r.IntN(6) {
	case 0:
		content = mixedLand(lod.Key{Pos: streaming.Coord{X: r.Int32N(8)}}) // often another's, or its own again
	case 1:
		content = noise(r, 5000, 256)
	default:
		content = slices.Concat(content[:from], noise(r, r.IntN(9), 256), content[min(from+r.IntN(9), len(content)):])
	}
	if _, resident := p.world.Get(lod.Key{Pos: c}); resident {
		p.edit(c, func(data *[]byte) { *data = bytes.Clone(content) })
		p.edited[c] = content
	}
}

func (p *play) modelled(c streaming.Coord) []byte {
	if content, ok := p.edited[c]; ok {
		return content
	}
	return mixedLand(lod.Key{Pos: c})
}

// rest lets the positions meet and the lines work, and checks what the guests end with.
func (p *play) rest() {
	for _, g := range p.guests {
		if p.lead < 0 {
			g.moveTo(g.loader.Pos)
		} else {
			g.moveTo(g.own.Pos)
		}
		var cut bool
		g.line.change(func() { g.line.up.cutAt, g.line.down.cutAt, cut = 0, 0, g.line.cut })
		if cut {
			g.connect()
		}
	}
	p.settle()
	p.run(time.Second / 2)
	p.settle()
	for _, g := range p.guests {
		for c := range p.box(g.loader.Pos, g.loader.Radius, 0).All() {
			if p.inCorner(g.loader, lod.Key{Pos: c}) {
				continue
			}
			if got, _ := g.world.Get(lod.Key{Pos: c}); !bytes.Equal(got, p.modelled(c)) || !g.world.covers(c) {
				p.t.Fatalf("%v is not shown as the edits left it", c)
			}
		}
	}
}

// checkPlays runs random plays with leads from a generator. The first that fails ends the test.
func checkPlays(t *testing.T, runs int, leads gopter.Gen) {
	properties := gopter.NewProperties(property.Parameters(t, runs))
	properties.Property("the clients end with the server's content", prop.ForAllNoShrink(func(seed uint64, lead int, steps []uint64) bool {
		inBubble(t, func(t *testing.T) {
			p := newPlay(t, seed, lead)
			for _, step := range steps {
				p.step(step)
			}
			p.rest()
		})
		return !t.Failed()
	}, gen.UInt64(), leads, gen.SliceOfN(30, gen.UInt64(), reflect.TypeFor[uint64]())))
	properties.TestingRun(t)
}

func TestAtRestAClientHasTheServersContentWhateverHappened(t *testing.T) {
	checkPlays(t, 24, gen.Const(0))
}

func TestAClientThatRunsAheadOrBehindEndsWithTheServersContent(t *testing.T) {
	checkPlays(t, 16, gen.OneConstOf(-3, -1, 1, 3))
}

// harm loses the cache, takes it back to its last harm, or damages some of its records.
func (s *cacheStore) harm(r *rand.Rand) {
	before := s.earlier
	s.earlier = maps.Clone(s.records)
	places := s.places()
	switch r.IntN(5) {
	case 0:
		clear(s.records)
	case 1:
		maps.Copy(s.records, before)
	case 2, 3:
		for range len(places) / 4 {
			c := pick(r, places...)
			record := append(bytes.Clone(s.records[c]), 0)
			record[r.IntN(len(record))] ^= 1 << r.IntN(8)
			s.records[c] = pick(r, record[:len(record)-1], record[:r.IntN(len(record))], s.records[pick(r, places...)])
		}
	}
}
