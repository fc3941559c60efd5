package main

import (
	"bufio"
	"context"
	"math"
	"math/rand/v2"
	"net"
	"sync"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
)

// A bot is a client. It knows the game only through its socket.
type bot struct {
	radius byte
	pause  time.Duration      // between two messages
	decide func(*bot) message // called with the lock held

	mu      sync.Mutex
	at      spot
	heading float64
	plots   map[streaming.Coord]plot // what it has been sent
}

// newBot returns one that starts within spread tiles of the middle, and wanders.
func newBot(spread int32, radius byte) *bot {
	return &bot{
		radius: radius, pause: time.Second / 8, decide: (*bot).wander,
		at:      spot{rand.Int32N(2*spread) - spread, rand.Int32N(2*spread) - spread},
		heading: rand.Float64() * 2 * math.Pi,
		plots:   map[streaming.Coord]plot{},
	}
}

// play runs until ctx is done or the connection fails, and closes the socket.
func (b *bot) play(ctx context.Context, socket net.Conn) error {
	ctx, stop := context.WithCancelCause(ctx)
	context.AfterFunc(ctx, func() { socket.Close() })
	m := message{msgJoin, b.at.x, b.at.z, []byte{b.radius}}
	go func() { stop(b.listen(socket)) }()
	for turns := time.Tick(b.pause); ctx.Err() == nil; {
		if _, err := socket.Write(m.appendTo(nil)); err != nil {
			stop(err)
		}
		<-turns
		b.mu.Lock()
		m = b.decide(b)
		b.mu.Unlock()
	}
	return context.Cause(ctx)
}

func (b *bot) listen(socket net.Conn) error {
	for r := bufio.NewReader(socket); ; {
		m, err := readMessage(r, maxPlotSize)
		if err != nil {
			return err
		}
		b.mu.Lock()
		switch c := (streaming.Coord{X: m.x, Z: m.z}); m.kind {
		case msgPlot:
			b.plots[c], err = codec{}.Decode(m.data)
		case msgForget:
			delete(b.plots, c)
		case msgPlaced:
			b.at = spot{m.x, m.z}
		}
		b.mu.Unlock()
		if err != nil {
			return err
		}
	}
}

// wander takes a step, or now and then gives the hay underfoot to a neighbour.
func (b *bot) wander() message {
	if c, _ := b.at.locate(); b.plots[c].hay > 0 && rand.IntN(16) == 0 {
		return message{kind: msgGive, x: c.X + rand.Int32N(3) - 1, z: c.Z + rand.Int32N(3) - 1}
	}
	b.heading += rand.NormFloat64() * 0.2
	dx, dz := int32(math.Round(math.Cos(b.heading))), int32(math.Round(math.Sin(b.heading)))
	b.at = spot{b.at.x + dx, b.at.z + dz}
	return message{kind: msgStep, x: dx, z: dz}
}
