package contract

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/chunkstream/chunkstream/internal/property"
	"github.com/chunkstream/chunkstream/streaming"
)

const chaosPanic = "a callback panics"

// chaos makes random calls, and panics, from inside the callbacks that both types have.
type chaos struct {
	*rig
	*rand.Rand
	loader   streaming.LoaderID
	latest   map[coord]int
	requests []*streaming.Request
	depth    int
	calm     bool
}

func (c *chaos) near() coord { return at(c.Int32N(9)-4, c.Int32N(3)-1) }

func (c *chaos) write(p *plot) {
	if p.n != c.latest[p.key.Pos] {
		c.Errorf("an edit of %v got %d, want %d", p.key, p.n, c.latest[p.key.Pos])
	}
	p.n++
	c.latest[p.key.Pos] = p.n
}

func (c *chaos) tryEdit(pos coord) {
	_ = c.Edit(pos, func(p *plot) { // it may be refused for any reason
		c.write(p)
		c.callback(pos, true)
	})
}

// callback is the body of each of the user's functions.
func (c *chaos) callback(pos coord, mayPanic bool) {
	if c.calm || c.depth > 1 {
		return
	}
	c.depth++
	defer func() { c.depth-- }()
	switch n := c.IntN(80); {
	case n == 0 && mayPanic && c.depth == 1:
		panic(chaosPanic)
	case n < 4 && c.workers == 0: // time stands still in a bubble while a worker waits for a lock that an edit holds
		time.Sleep(time.Millisecond)
	case n < 10:
		c.act(pos)
	case n < 16:
		c.act(c.near())
	}
}

func (c *chaos) act(pos coord) {
	switch c.IntN(14) {
	case 0, 1, 2:
		c.tryEdit(pos)
	case 3:
		_ = c.EditAll([]coord{pos, c.near()}, func(p []*plot) {
			c.write(p[0])
			c.write(p[1])
		})
	case 4:
		_ = c.Flush(context.Background()) // it is refused in some callbacks
	case 5:
		c.requests = append(c.requests, c.StartFlush())
	case 6, 7:
		c.requests = append(c.requests, c.Fetch(pos, func(plot, error) {
			if !c.calm {
				c.tryEdit(pos)
			}
		}))
	case 8, 9:
		c.invalidate(base(pos))
	case 10:
		c.invalidate(base(pos).Ancestor(uint8(c.IntN(max(c.levels, 1)))))
	case 11:
		c.SetPaused(c.IntN(4) == 0)
		c.ok(c.SetBudget(1 + c.IntN(60)))
	default:
		_ = c.Move(c.loader, columns.Center(at(pos.X%8*2, pos.Z%8))) // a streamer's tracker may refuse it in a callback
	}
}

func (c *chaos) survive(f func()) {
	if value := panicOf(f); value != nil && value != chaosPanic {
		panic(value)
	}
}

func runChaos(r *rig, seed uint64) {
	c := &chaos{rig: r, Rand: rand.New(rand.NewPCG(seed, 0)), latest: map[coord]int{}}
	settings := config{TimeBudget: time.Duration(c.IntN(2)) * timeBudget, AutosaveTicks: 3}
	if c.IntN(2) == 0 {
		settings.Store = &indexedDisk{disk: r.disk}
	}
	if c.IntN(2) == 0 {
		settings.Cost = func(p plot) float64 {
			c.callback(p.key.Pos, true)
			return 1
		}
	}
	if c.IntN(2) == 0 {
		settings.Deactivate = func(pos coord, _ *plot) bool {
			c.callback(pos, true)
			return false
		}
	}
	r.start(settings)
	defer func() { c.calm = true }()
	r.sink.told = func(_ string, k key) { c.callback(k.Pos, false) }
	r.Observe(streaming.Observer{Load: func(time.Duration) { c.callback(home, true) }})
	r.codec.encoding = func(p plot) error {
		c.callback(p.key.Pos, false)
		return nil
	}
	c.loader = r.join(home, 1+c.IntN(2))
	player := r.connect(c.loader)
	for range 40 {
		for range c.IntN(4) {
			c.survive(func() { c.act(c.near()) })
		}
		c.survive(func() {
			r.frame()
			player.take(c.IntN(20))
		})
	}

	c.calm = true
	r.SetPaused(false)
	r.ok(r.SetBudget(1000))
	r.moveTo(c.loader, home)
	r.join(home, 5)
	r.frames(20) // the longest debt of time
	r.rest()
	for _, request := range c.requests {
		r.within(10, "every request", request.Done)
	}
	for pos := range around(home, 5).All() {
		r.wantEverywhere(pos, c.latest[pos])
		r.want(r.activated[pos], "%v is not activated", pos)
	}
	player.pull()
	player.wantSame()
	r.ok(r.Close())
	for pos, n := range c.latest {
		r.wantSaved(pos, n)
	}
}

func TestNoCallOrPanicFromACallbackLosesAnEditAtAnyLevel(t *testing.T) {
	first := uint64(property.Seed(t)) << 20
	for run := range uint64(property.Parameters(t, 12).MinSuccessfulTests) {
		t.Run(fmt.Sprint(run), func(t *testing.T) {
			each(t, append([]kind{{0, int(run % 2)}}, pyramids...), func(r *rig) { runChaos(r, first+run) })
		})
	}
}
