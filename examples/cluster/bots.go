package main

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"math"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/cluster"
)

const maxBots = 1000

// bots are the players, and keep count of what they see.
type bots struct {
	conn *nats.Conn
	db   *cluster.DB // only to tell which area a plot is in

	mu        sync.Mutex
	owners    map[streaming.Box]string // who last answered for each area
	killed    string
	picked    int
	handovers int // steps across a border that led to another server
}

// roam walks one bot until ctx is done. It takes a step only once a server has answered for it.
func (b *bots) roam(ctx context.Context, bot int) {
	random := rand.New(rand.NewPCG(uint64(bot), 1))
	pos := streaming.Vec3{X: random.Float64(), Z: random.Float64()}.Scale(meadowSize)
	heading, server := random.Float64()*2*math.Pi, ""
	for ticks := time.Tick(tickTime); ctx.Err() == nil; <-ticks {
		heading += random.NormFloat64() * 0.1
		next := pos.Add(streaming.Vec3{X: math.Cos(heading), Z: math.Sin(heading)})
		if !inMeadow(next) {
			heading += math.Pi
			continue
		}
		area := b.db.Area(grid.ChunkAt(next))
		if answer, ok := b.step(area, step{bot, next}); ok {
			crossed := area != b.db.Area(grid.ChunkAt(pos))
			b.count(area, answer, crossed && server != "" && server != answer.Server)
			pos, server = next, answer.Server
		}
	}
}

func (b *bots) step(area streaming.Box, s step) (answer stepped, ok bool) {
	request, _ := json.Marshal(s)
	reply, err := b.conn.Request(areaSubject(area), request, time.Second)
	if errors.Is(err, nats.ErrNoResponders) || errors.Is(err, nats.ErrTimeout) {
		_ = b.conn.Publish(unserved, request)
	}
	ok = err == nil && json.Unmarshal(reply.Data, &answer) == nil
	return answer, ok
}

func (b *bots) count(area streaming.Box, answer stepped, handover bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if answer.Picked {
		b.picked++
	}
	if handover {
		if b.handovers++; b.handovers == 1 {
			log.Printf("a bot has crossed a border, and is now on %s", answer.Server)
		}
	}
	if b.killed != "" && b.owners[area] == b.killed && answer.Server != b.killed {
		log.Printf("%s has taken over the area at plot %d, %d from %s", answer.Server, area.Min.X, area.Min.Z, b.killed)
	}
	b.owners[area] = answer.Server
}

// pickVictim returns the server that has answered for the most areas, or "" if none has yet.
func (b *bots) pickVictim() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	areas := map[string]int{}
	for _, server := range b.owners {
		if areas[server]++; areas[server] > areas[b.killed] {
			b.killed = server
		}
	}
	return b.killed
}
