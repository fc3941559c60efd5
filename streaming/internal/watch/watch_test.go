package watch

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/container"
	"github.com/chunkstream/chunkstream/streaming/internal/rank"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/schedule"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

func TestABoardTellsAPagesWatchersOnceForAnyNumberOfAlerts(t *testing.T) {
	var b Board[int]
	here, there := space.Key{}, space.Key{X: 1}
	links := []container.Link[int]{{Value: 0}, {Value: 1}, {Value: 2}}
	b.Add(here, &links[0])
	b.Add(here, &links[1])
	b.Add(there, &links[2])
	if b.Alert(space.Key{X: 2}); b.Alerted() {
		t.Error("a page that nobody watches was alerted")
	}
	b.Alert(here)
	b.Alert(here)
	var told []int
	b.Deliver(func(i int) { told = append(told, i); b.Remove(here, &links[i]) })
	if !slices.Equal(told, []int{0, 1}) || b.Alerted() || b.pages.Len() != 1 {
		t.Errorf("told %v, and %d pages are watched", told, b.pages.Len())
	}
}

// client is one outbox, in a world one chunk wide.
type client struct {
	Outbox
	t     *testing.T
	shape *space.Shape
	table *resident.Table[int]
	post  *Post
}

func newClient(t *testing.T) *client {
	c := &client{t: t, shape: space.NewShape(space.Vec{X: 1})}
	c.table = resident.NewTable[int](c.shape, 0)
	for _, x := range []int32{-1, 0} {
		c.table.Classify(space.Key{X: x}, &[soa.ClassTrailing]*space.Mask{soa.ClassVisible: &space.FullMask}, nil, nil)
	}
	scorer := &rank.Scorer{Shape: c.shape}
	scorer.SetWeights(rank.Weights{Distance: 1})
	c.post = NewPost([]*resident.Chunks{&c.table.Chunks}, scorer, &schedule.Tick{})
	c.post.Open(&c.Outbox, 1)
	return c
}

func (c *client) moveTo(x int32) {
	center, box := space.Coord{X: x}, space.Box{Min: space.Coord{X: x - 2}, Max: space.Coord{X: x + 2}}
	area := &rank.Area{Center: center, MaxDistance: 2, Zones: rank.Zones{{Box: box.Within(center, 1)}, {Box: box}, space.NoZone}}
	c.Follow(0, &area.Zones[1], &area.Zones[1], area)
}

func (c *client) load(xs ...int32) {
	for _, x := range xs {
		p, m := c.table.At(space.Coord{X: x}).Alone()
		c.table.Place(p, &m, []int32{0}, []int{0})
		c.post.Arrived(p)
	}
	c.post.Deliver()
}

func (c *client) edit(xs ...int32) {
	for _, x := range xs {
		c.post.Changed(c.table.At(space.Coord{X: x}))
	}
}

func (c *client) gets(want string) {
	c.t.Helper()
	var got []string
	for _, ok := c.Next(); ok; _, ok = c.Next() {
		d := c.Last
		got = append(got, fmt.Sprint(map[soa.FeedKind]string{soa.Entered: "in", soa.Left: "out", soa.Updated: "new"}[d.Kind], ":", d.At.Pos.X))
	}
	if text := strings.Join(got, " "); text != want {
		c.t.Fatalf("got %q, want %q", text, want)
	}
}

func TestAnOutboxGivesTheDifferenceLeftFirstAndThenTheNearest(t *testing.T) {
	c := newClient(t)
	c.moveTo(0)
	c.load(2, 1, 0, -1, 3, 4, 50)
	c.gets("in:0 in:-1 in:1 in:2")
	c.edit(1, 1, 2, -1, 3)
	c.moveTo(2)
	c.gets("out:-1 new:1 in:3 new:2 in:4")
	c.moveTo(50) // and on again, before anything is read
	c.moveTo(100)
	c.gets("out:0 out:1 out:2 out:3 out:4")
	c.Follow(0, &space.NoZone, &space.NoZone, nil)
	if c.views[0].pages.Len()+c.post.boards[0].pages.Len()+len(c.had) > 0 {
		t.Error("pages are left after the loader has gone")
	}
}

func TestAnUpdateOfAnEvictedChunkWaitsForItsReturn(t *testing.T) {
	c := newClient(t)
	c.moveTo(0)
	c.load(0)
	c.gets("in:0")
	c.edit(0)
	p, m := c.table.At(space.Coord{}).Alone()
	c.table.Evict(p, &m, &space.Mask{}, nil)
	c.gets("")
	c.load(0)
	c.gets("new:0")
}
