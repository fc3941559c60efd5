package game

import (
	"context"
	"image/color"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/world/voxel"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const stone, water voxel.Voxel = 7, 8

// plain is a world of whole chunks: stone below y = 0, and wherever solid says.
type plain struct {
	bounds *streaming.Box
	focus  voxel.Focus
	solid  func(streaming.Coord) bool
	// lake lies in place of stone in the layer of chunks below y = 0.
	lake  func(streaming.Coord) bool
	fault func(streaming.Coord) error
}

func (p *plain) Load(_ context.Context, c streaming.Coord) (*voxel.Chunk, error) {
	if p.fault != nil {
		if err := p.fault(c); err != nil {
			return nil, err
		}
	}
	if c.Y == -1 && p.lake != nil && p.lake(c) {
		return voxel.Uniform(water), nil
	}
	if (p.bounds == nil || p.bounds.Contains(c)) && (c.Y < 0 || p.solid != nil && p.solid(c)) {
		return voxel.Uniform(stone), nil
	}
	return voxel.Uniform(0), nil
}

func (p *plain) Bounds() (streaming.Box, bool) {
	if p.bounds == nil {
		return streaming.Box{}, false
	}
	return *p.bounds, true
}
func (p *plain) Focus() voxel.Focus           { return p.focus }
func (*plain) Color(v voxel.Voxel) color.RGBA { return color.RGBA{R: uint8(v), A: 255} }
func (*plain) ID() string                     { return "plain" }
func (*plain) Close() error                   { return nil }

func (p *plain) Material(v voxel.Voxel) voxel.Material {
	return voxel.Material{Color: p.Color(v), Liquid: v == water}
}

// flatland is a plain with nothing on it, at every level of detail.
type flatland struct{ plain }

func (f *flatland) LoadLevel(ctx context.Context, k lod.Key) (*voxel.Chunk, error) {
	return f.Load(ctx, k.Pos)
}

// puts is a sink that counts what it is given.
type puts map[streaming.Coord]int

func (p puts) Put(_ int, c streaming.Coord, _ *voxel.Chunk) { p[c]++ }
func (puts) Drop(int, streaming.Coord)                      {}

// overCorner looks down on the ground where four columns of chunks meet.
func overCorner() Config {
	return Config{World: &plain{}, Levels: 1, Radius: new(2), Camera: &camera.Camera{Pos: streaming.Vec3{X: 0.5, Y: 20.5, Z: 0.5}, Pitch: -90}}
}

func start(t *testing.T, c Config) *Game {
	t.Helper()
	g, err := New(c)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = g.Close() })
	return g
}

func settle(t *testing.T, g *Game) *Game {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	if err := g.Settle(ctx, func(Tick) {}); err != nil {
		t.Fatal(err)
	}
	return g
}

func press(g *Game, actions ...Action) Tick {
	return g.Step(0, Input{Actions: actions})
}

func voxelAt(t *testing.T, g *Game, x, y, z int64) voxel.Voxel {
	t.Helper()
	c, lx, ly, lz := voxel.Locate(x, y, z)
	chunk, ok := g.stream.level(0).Get(c)
	if !ok {
		t.Fatalf("chunk %v is not resident", c)
	}
	return chunk.At(lx, ly, lz)
}

func wantNews(t *testing.T, g *Game, want string) {
	t.Helper()
	if news := strings.Join(g.TakeNews(), "\n"); !strings.Contains(news, want) {
		t.Errorf("the news is %q, want %q", news, want)
	}
}
