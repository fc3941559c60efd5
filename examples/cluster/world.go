package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/cluster"
)

const (
	worldName = "meadow"
	worldID   = "flowers 1" // change it when grow changes

	plotSize   = 16 // in paces
	areaSize   = 4  // in plots
	meadowSize = 4 * areaSize * plotSize

	tickTime = 50 * time.Millisecond
	lease    = 3 * time.Second // far below the default, so that a takeover is quick to watch
)

var grid = streaming.Grid{ChunkSize: streaming.Vec3{X: plotSize, Z: plotSize}}

func openWorld(ctx context.Context, conn *nats.Conn) (*cluster.DB, error) {
	return cluster.Open(ctx, conn, worldName, grid, worldID,
		cluster.WithAreaSize(streaming.Coord{X: areaSize, Z: areaSize}), cluster.WithLease(lease))
}

// A plot is the game's chunk.
type plot struct{ Flowers, Picked int }

func grow(_ context.Context, c streaming.Coord) (plot, error) {
	return plot{Flowers: 1000 + rand.New(rand.NewPCG(uint64(c.X), uint64(c.Z))).IntN(1000)}, nil
}

type codec struct{}

func (codec) Encode(p plot) ([]byte, error) { return json.Marshal(p) }

func (codec) Decode(data []byte) (p plot, err error) {
	err = json.Unmarshal(data, &p)
	return p, err
}

// A bot sends each step to the subject of the area that it steps on, where the
// owner listens. If nobody does, it sends the step to unserved, and one of the
// servers claims the area.
type step struct {
	Bot int
	Pos streaming.Vec3
}

type stepped struct {
	Server string
	Picked bool
}

const unserved = "meadow.unserved"

// areaSubject names an area by its first plot.
func areaSubject(area streaming.Box) string {
	return fmt.Sprintf("meadow.area.%d.%d", area.Min.X, area.Min.Z)
}

func inMeadow(p streaming.Vec3) bool { return min(p.X, p.Z) >= 0 && max(p.X, p.Z) < meadowSize }
