package entities_test

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/chunkstream/chunkstream/internal/bench"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/entities"
	"github.com/chunkstream/chunkstream/streaming/entities/internal/zoo"
	"github.com/chunkstream/chunkstream/streaming/store"
)

// A hundred groups of ten viewers tile a plain of 90 × 90 columns. They, and a fifth of the mobs,
// walk at 4 units a second. Mobs are in no order of place, as after a long game.
const (
	crowdMobs    = 100_000
	crowdViewers = 1000
	crowdRadius  = 4
	plain        = 90 * side
	pace         = 0.2
)

type walker struct {
	pos      [3]float64
	velocity [3]float32
}

func crowd() (mobs, viewers []walker) {
	random := rand.New(rand.NewPCG(1, 1))
	heading := func() [3]float32 {
		sin, cos := math.Sincos(random.Float64() * 2 * math.Pi)
		return [3]float32{float32(pace * sin), 0, float32(pace * cos)}
	}
	for range crowdMobs {
		m := walker{pos: [3]float64{random.Float64() * plain, 0, random.Float64() * plain}}
		if random.IntN(5) == 0 {
			m.velocity = heading()
		}
		mobs = append(mobs, m)
	}
	for group := range crowdViewers / 10 {
		velocity := heading()
		for range 10 {
			pos := middle(group%10*9+4, group/10*9+4)
			pos[0] += (random.Float64() - 0.5) * 2 * side
			pos[2] += (random.Float64() - 0.5) * 2 * side
			viewers = append(viewers, walker{pos, velocity})
		}
	}
	random.Shuffle(len(viewers), func(a, b int) { viewers[a], viewers[b] = viewers[b], viewers[a] })
	return mobs, viewers
}

// walk takes a step, or turns round at the plain's edge, and reports whether it turned.
func walk(pos *[3]float64, velocity *[3]float32) (turned bool) {
	x, z := pos[0]+float64(velocity[0]), pos[2]+float64(velocity[2])
	if x < 0 || z < 0 || x >= plain || z >= plain {
		velocity[0], velocity[2] = -velocity[0], -velocity[2]
		return true
	}
	pos[0], pos[2] = x, z
	return false
}

func movers(mobs []walker) (rows []int) {
	for row, m := range mobs {
		if m.velocity != [3]float32{} {
			rows = append(rows, row)
		}
	}
	return rows
}

// tableCrowd is the crowd in a World.
type tableCrowd struct {
	world   *entities.World[zoo.Mobs]
	tracker *streaming.Tracker
	movers  []int
	players []walker
	loaders []streaming.LoaderID
	viewers []*entities.Viewer
	update  []byte
}

func newTableCrowd(b testing.TB, saved streaming.Store) *tableCrowd {
	mobs, players := crowd()
	c := &tableCrowd{movers: movers(mobs), players: players}
	var err error
	c.tracker, err = streaming.NewTracker(columnsGrid)
	must(b, err)
	c.world, err = entities.New[zoo.Mobs](c.tracker, entities.Config{Store: saved, Budget: 1 << 14})
	must(b, err)
	b.Cleanup(func() { must(b, c.world.Close()) })
	// The baseline keeps every mob too.
	_, err = c.tracker.Add(streaming.Loader{Pos: vec(middle(45, 45)), Radius: 45})
	must(b, err)
	for _, p := range players {
		id, err := c.tracker.Add(streaming.Loader{Pos: vec(p.pos), Radius: crowdRadius})
		must(b, err)
		v, err := c.world.Viewer(id)
		must(b, err)
		c.loaders, c.viewers = append(c.loaders, id), append(c.viewers, v)
	}
	c.tracker.Update()
	c.world.Tick()
	rows := c.world.Rows()
	for _, m := range mobs {
		row := rows.Add()
		must(b, rows.SetID(row, c.world.NewID()))
		rows.Pos()[row], rows.Velocity()[row] = m.pos, m.velocity
	}
	must(b, c.world.Flush(b.Context()))
	return c
}

func (c *tableCrowd) step() {
	pos, velocity := c.world.Rows().Pos(), c.world.Rows().Velocity()
	for _, row := range c.movers {
		walk(&pos[row], &velocity[row])
	}
	for i := range c.players {
		p := &c.players[i]
		walk(&p.pos, &p.velocity)
		_ = c.tracker.Move(c.loaders[i], vec(p.pos))
	}
	c.tracker.Update()
	c.world.Tick()
}

func (c *tableCrowd) send() (bytes int) {
	for _, v := range c.viewers {
		c.update = v.AppendUpdate(c.update[:0])
		bytes += len(c.update)
	}
	return bytes
}

// mob is the baseline's. The game says what it changed, so nothing is compared, and nothing is saved.
type mob struct {
	walker
	id      uint64
	yaw     float32
	health  int16
	kind    uint16
	flags   uint32
	_       float32 // anger
	changed byte
	chunk   streaming.Coord
}

type structCrowd struct {
	movers  []*mob
	chunks  map[streaming.Coord][]*mob
	players []walker
	known   []map[uint64]*mob
	update  []byte
}

func newStructCrowd() *structCrowd {
	mobs, players := crowd()
	c := &structCrowd{chunks: map[streaming.Coord][]*mob{}, players: players}
	for i, w := range mobs {
		m := &mob{walker: w, id: uint64(i + 1), chunk: columnOf(w.pos)}
		c.chunks[m.chunk] = append(c.chunks[m.chunk], m)
		if w.velocity != [3]float32{} {
			c.movers = append(c.movers, m)
		}
	}
	for range players {
		c.known = append(c.known, map[uint64]*mob{})
	}
	return c
}

func (c *structCrowd) step() {
	for _, m := range c.movers {
		m.changed = 1
		if walk(&m.pos, &m.velocity) {
			m.changed = 2
		}
		if to := columnOf(m.pos); to != m.chunk {
			c.chunks[m.chunk] = slices.DeleteFunc(c.chunks[m.chunk], func(other *mob) bool { return other == m })
			c.chunks[to], m.chunk = append(c.chunks[to], m), to
		}
	}
	for i := range c.players {
		walk(&c.players[i].pos, &c.players[i].velocity)
	}
}

func (c *structCrowd) send() (bytes int) {
	for i, p := range c.players {
		center, known, inView := columnOf(p.pos), c.known[i], 0
		view := streaming.Box{
			Min: streaming.Coord{X: center.X - crowdRadius, Z: center.Z - crowdRadius},
			Max: streaming.Coord{X: center.X + crowdRadius, Z: center.Z + crowdRadius},
		}
		out := c.update[:0]
		for x := view.Min.X; x <= view.Max.X; x++ {
			for z := view.Min.Z; z <= view.Max.Z; z++ {
				for _, m := range c.chunks[streaming.Coord{X: x, Z: z}] {
					inView++
					if known[m.id] == nil {
						known[m.id] = m
						out = m.append(out, 7)
					} else if m.changed != 0 {
						out = m.append(out, m.changed)
					}
				}
			}
		}
		for id, m := range known {
			if len(known) == inView {
				break
			}
			if !view.Contains(m.chunk) {
				delete(known, id)
				out = m.append(out, 0)
			}
		}
		c.update, bytes = out, bytes+len(out)
	}
	return bytes
}

func (m *mob) append(out []byte, columns byte) []byte {
	le := binary.LittleEndian
	out = append(le.AppendUint64(out, m.id), columns)
	if columns&1 != 0 {
		for _, v := range &m.pos {
			out = le.AppendUint64(out, math.Float64bits(v))
		}
	}
	if columns&2 != 0 {
		for _, v := range &m.velocity {
			out = le.AppendUint32(out, math.Float32bits(v))
		}
	}
	if columns&4 != 0 {
		out = le.AppendUint32(le.AppendUint32(out, math.Float32bits(m.yaw)), m.flags)
		out = le.AppendUint16(le.AppendUint16(out, uint16(m.health)), m.kind)
	}
	return out
}

// BenchmarkCrowd times a tick with every viewer's update.
func BenchmarkCrowd(b *testing.B) {
	for _, c := range []struct {
		name  string
		store streaming.Store
	}{{"saved", new(store.Memory)}, {"unsaved", nil}} {
		b.Run(c.name, func(b *testing.B) {
			baseline, product := newStructCrowd(), newTableCrowd(b, c.store)
			for range 100 { // until transactions have tied chunks together, as in a long game
				baseline.step()
				product.step()
			}
			baseline.send()
			product.send()
			bench.Compare(b, func() {
				baseline.step()
				baseline.send()
			}, func() {
				product.step()
				product.send()
			})
			must(b, product.world.Err())
		})
	}
}

// BenchmarkCrowdAlone is the saved crowd's tick with no baseline, for profiles.
func BenchmarkCrowdAlone(b *testing.B) {
	c := newTableCrowd(b, new(store.Memory))
	c.send()
	for b.Loop() {
		c.step()
		c.send()
	}
}

// The count includes the updates' headers. Viewers and mobs stay in their chunks, so that none comes or goes.
func TestAMovingMobCostsAtMostFourBytesMoreThanItsChangedColumns(t *testing.T) {
	c := newTableCrowd(t, nil)
	c.world.Tick()
	c.send()
	rows := c.world.Rows()
	perChunk := map[streaming.Coord]int{}
	for _, row := range c.movers {
		rows.Pos()[row][1]++
		rows.Yaw()[row]++
		perChunk[columnOf(rows.Pos()[row])]++
	}
	seen := 0
	for _, p := range c.players {
		center := columnOf(p.pos)
		for i := range int32(81) {
			seen += perChunk[streaming.Coord{X: center.X - 4 + i%9, Z: center.Z - 4 + i/9}]
		}
	}
	c.world.Tick()
	extra := float64(c.send())/float64(seen) - (24 + 4)
	t.Logf("%.2f bytes more, for each of %d", extra, seen)
	if extra < 0 || extra > 4 {
		t.Fail()
	}
}
