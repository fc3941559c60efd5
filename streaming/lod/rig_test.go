package lod_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"testing"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
)

type (
	coord  = streaming.Coord
	vec    = streaming.Vec3
	loader = streaming.Loader
)

var (
	cubes   = streaming.Grid{ChunkSize: vec{X: 32, Y: 32, Z: 32}}
	columns = streaming.Grid{ChunkSize: vec{X: 16, Z: 16}}
	flat    = streaming.Grid{ChunkSize: vec{X: 64, Y: 64}}

	errSource = errors.New("the source is down")
)

// plot is the tests' content: for each edited base chunk that it holds, a number.
// Its fold loses nothing, so the right content of any chunk is plain to see.
type plot struct {
	Key   lod.Key
	marks map[coord]int
}

func newPlot(_ context.Context, k lod.Key) (*plot, error) { return &plot{k, map[coord]int{}}, nil }

func foldPlot(parent **plot, child *plot, k lod.Key) {
	if child.Key != k || (*parent).Key != above(k, int(k.Level)+1) {
		panic(fmt.Sprintf("%v, given as %v, is folded into %v", child.Key, k, (*parent).Key))
	}
	maps.DeleteFunc((*parent).marks, func(c coord, _ int) bool { return above(lod.Key{Pos: c}, int(k.Level)) == k })
	maps.Copy((*parent).marks, child.marks)
}

type plotCodec struct{}

type savedPlot struct {
	Key   lod.Key
	Marks [][4]int
}

func (plotCodec) Encode(p *plot) ([]byte, error) {
	s := savedPlot{Key: p.Key}
	for c, n := range p.marks {
		s.Marks = append(s.Marks, [4]int{int(c.X), int(c.Y), int(c.Z), n})
	}
	return json.Marshal(s)
}

func (plotCodec) Decode(data []byte) (*plot, error) {
	var s savedPlot
	err := json.Unmarshal(data, &s)
	p := &plot{s.Key, map[coord]int{}}
	for _, m := range s.Marks {
		p.marks[keyOf(0, cell(m[:3])).Pos] = m[3]
	}
	return p, err
}

// mirror is a sink that keeps a copy of all it is told, and notes the first call that breaks the contract.
type mirror struct {
	slots map[int]lod.Key
	marks map[lod.Key]map[coord]int
	shown keySet
	err   error
}

func newMirror() *mirror {
	return &mirror{slots: map[int]lod.Key{}, marks: map[lod.Key]map[coord]int{}, shown: keySet{}}
}

func (m *mirror) expect(ok bool, call string, slot int, k lod.Key) {
	if !ok && m.err == nil {
		m.err = fmt.Errorf("the sink got %s(%d, %v) out of turn", call, slot, k)
	}
}

func (m *mirror) holds(slot int, k lod.Key) bool {
	held, used := m.slots[slot]
	return used && held == k
}

func (m *mirror) PutLevel(slot int, k lod.Key, p *plot) {
	_, used := m.slots[slot]
	m.expect(p.Key == k && (m.holds(slot, k) || !used && m.marks[k] == nil), "PutLevel", slot, k)
	m.slots[slot], m.marks[k] = k, maps.Clone(p.marks)
}

func (m *mirror) DropLevel(slot int, k lod.Key) {
	m.expect(m.holds(slot, k) && !m.shown[k], "DropLevel", slot, k)
	delete(m.slots, slot)
	delete(m.marks, k)
}

func (m *mirror) Show(slot int, k lod.Key) {
	m.expect(m.holds(slot, k) && !m.shown[k], "Show", slot, k)
	m.shown[k] = true
}

func (m *mirror) Hide(slot int, k lod.Key) {
	m.expect(m.holds(slot, k) && m.shown[k], "Hide", slot, k)
	delete(m.shown, k)
}

// rig is a pyramid of plots without workers, whose source logs its calls and fails on demand.
type rig struct {
	*lod.Pyramid[*plot]
	t     testing.TB
	sink  *mirror
	asked []lod.Key
	fail  func(lod.Key) error
}

func newRig(t testing.TB, c lod.Config[*plot]) *rig {
	t.Helper()
	r := &rig{t: t, sink: newMirror()}
	c.Source = lod.SourceFunc[*plot](func(ctx context.Context, k lod.Key) (*plot, error) {
		if r.asked = append(r.asked, k); r.fail != nil {
			if err := r.fail(k); err != nil {
				return nil, err
			}
		}
		return newPlot(ctx, k)
	})
	if c.Sink == nil {
		c.Sink = r.sink
	}
	if c.Fold == nil {
		c.Fold = foldPlot
	}
	if c.Codec == nil {
		c.Codec = plotCodec{}
	}
	r.Pyramid = must(lod.New(c))
	t.Cleanup(func() {
		_ = r.Close() // some tests leave the store failing
		ok(t, r.sink.err)
	})
	return r
}

func (r *rig) add(l loader) streaming.LoaderID { return must(r.Add(l)) }

func (r *rig) ticks(n int) (last lod.Result) {
	for range n {
		last = r.Tick()
	}
	return last
}

func (r *rig) rest() lod.Result {
	r.t.Helper()
	return rest(r.t, r.Pyramid)
}

// rest ticks until the pyramid is idle.
func rest[T any](t testing.TB, p *lod.Pyramid[T]) lod.Result {
	t.Helper()
	for range 100_000 {
		if r := p.Tick(); r.Stats.State == streaming.Idle {
			return r
		}
	}
	t.Fatalf("the pyramid never came to rest: %+v", p.LastTick().Stats)
	return lod.Result{}
}

func (r *rig) mark(c coord, n int) {
	r.t.Helper()
	ok(r.t, r.Edit(c, func(p **plot) { (*p).marks[c] = n }))
}

// shownMark returns the mark of a base chunk as the sink shows it, and at which level.
func (r *rig) shownMark(c coord) (mark, level int) {
	r.t.Helper()
	k, shown := r.ShownAt(c)
	if !shown || !r.sink.shown[k] {
		r.t.Fatalf("nothing is shown at %v: %v", c, r.Explain(lod.Key{Pos: c}))
	}
	return r.sink.marks[k][c], int(k.Level)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// baseSource is level 0 of the plots, for a streamer.
var baseSource = streaming.SourceFunc[*plot](func(ctx context.Context, c coord) (*plot, error) { return newPlot(ctx, lod.Key{Pos: c}) })
