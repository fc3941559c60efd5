package tiles_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/gen"
	"github.com/leanovate/gopter/prop"

	"github.com/chunkstream/chunkstream/internal/property"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/tiles"
)

const (
	size = tiles.ChunkSize
	area = size * size
)

// coverFault describes how the rectangles fail to cover each wall of want once, or is empty.
func coverFault(rects []tiles.Rect, want []tiles.Tile) string {
	var covered [area]bool
	for _, r := range rects {
		if r.W < 1 || r.H < 1 || r.X < 0 || r.Y < 0 || r.X+r.W > size || r.Y+r.H > size {
			return fmt.Sprintf("%v is empty or leaves the chunk", r)
		}
		for y := r.Y; y < r.Y+r.H; y++ {
			for x := r.X; x < r.X+r.W; x++ {
				if covered[y*size+x] {
					return fmt.Sprintf("tile (%d, %d) is covered twice", x, y)
				}
				covered[y*size+x] = true
			}
		}
	}
	for i, t := range want {
		if covered[i] != (t != tiles.Empty) {
			return fmt.Sprintf("tile (%d, %d) is %v, and covered is %v", i%size, i/size, t, covered[i])
		}
	}
	return ""
}

func filled(t testing.TB, tile func(x, y int) tiles.Tile) *tiles.Chunk {
	t.Helper()
	data := []byte{1}
	for i := range area {
		data = append(data, byte(tile(i%size, i/size)))
	}
	c, err := tiles.Codec{}.Decode(data)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func solid(int, int) tiles.Tile { return tiles.Rock }

func TestRectanglesCoverExactlyTheWallsBeforeAndAfterDigging(t *testing.T) {
	properties := gopter.NewProperties(property.Parameters(t, 100))
	properties.Property("every wall once, and nothing else", prop.ForAll(func(seed int64, edits []int) string {
		c := load(t, tiles.New(seed), int32(seed>>8), int32(seed>>24))
		switch seed & 7 {
		case 0:
			c = filled(t, solid)
		case 1:
			c = filled(t, func(x, y int) tiles.Tile { return tiles.Tile((x + y) % 2) })
		case 2:
			c = new(tiles.Chunk)
		}
		model := slices.Clone(c.Tiles())
		if fault := coverFault(c.Rects(), model); fault != "" {
			return "before digging: " + fault
		}
		for _, edit := range edits {
			i := edit % area
			if edit < 3*area {
				if got := c.Dig(i%size, i/size); got != model[i] {
					return fmt.Sprintf("dug %v, want %v", got, model[i])
				}
				model[i] = tiles.Empty
			} else {
				c.Set(i%size, i/size, tiles.Gold)
				model[i] = tiles.Gold
			}
			if fault := coverFault(c.Rects(), model); fault != "" {
				return fault
			}
		}
		data, _ := tiles.Codec{}.Encode(c)
		back, err := tiles.Codec{}.Decode(data)
		if err != nil || !slices.Equal(back.Tiles(), model) || !slices.Equal(back.Rects(), c.Rects()) {
			return fmt.Sprintf("the chunk differs after saving (%v)", err)
		}
		return ""
	}, gen.Int64(), gen.SliceOf(gen.IntRange(0, 4*area-1))))
	properties.TestingRun(t)
}

func TestSolidChunkIsOneRectangleAndAHoleMakesFour(t *testing.T) {
	c := filled(t, solid)
	before, copied := c.Rects(), *c
	c.Dig(10, 20)
	if len(c.Rects()) != 4 {
		t.Errorf("around a hole: %v", c.Rects())
	}
	whole := []tiles.Rect{{W: size, H: size}}
	if !slices.Equal(before, whole) || !slices.Equal(copied.Rects(), whole) || copied.At(10, 20) != tiles.Rock {
		t.Errorf("digging reached what was taken earlier: %v, %v", before, copied.Rects())
	}
}

func TestTilesOutsideTheChunkAreEmptyAndStaySo(t *testing.T) {
	c := filled(t, solid)
	for _, p := range [][2]int{{-1, 1}, {size, 0}, {0, -1}, {0, size}, {math.MinInt, math.MaxInt}} {
		c.Set(p[0], p[1], tiles.Gold)
		if c.At(p[0], p[1]) != tiles.Empty || c.Dig(p[0], p[1]) != tiles.Empty {
			t.Errorf("%v is not empty", p)
		}
	}
	if !slices.Equal(c.Tiles(), filled(t, solid).Tiles()) {
		t.Error("the chunk changed")
	}
}

func TestLocateFloorsAndNamesNoTileForAbsurdPositions(t *testing.T) {
	for _, want := range []struct {
		p     float64
		chunk int32
		tile  int
	}{
		{0, 0, 0}, {63.99, 0, 63}, {64, 1, 0}, {-0.5, -1, 63}, {-5e-324, -1, 63}, {-64, -1, 0}, {-64.01, -2, 63},
		{math.NaN(), 0, -1}, {math.Inf(1), math.MaxInt32, -1}, {-1e30, math.MinInt32, -1},
	} {
		c, x, y := tiles.Locate(streaming.Vec3{X: want.p, Y: want.p, Z: 99})
		if c != (streaming.Coord{X: want.chunk, Y: want.chunk}) || x != want.tile || y != want.tile {
			t.Errorf("Locate(%v) = %v, %d, %d; want chunk %d, tile %d", want.p, c, x, y, want.chunk, want.tile)
		}
	}
}

func TestCodecRefusesWhatItDidNotWrite(t *testing.T) {
	good, _ := tiles.Codec{}.Encode(new(tiles.Chunk))
	for name, data := range map[string][]byte{
		"empty": nil, "short": good[:area], "long": append(slices.Clone(good), 0), "newer": append([]byte{2}, good[1:]...),
	} {
		if _, err := (tiles.Codec{}).Decode(data); err == nil {
			t.Errorf("%s data was decoded", name)
		}
	}
	if _, err := (tiles.Codec{}).Encode(nil); err == nil {
		t.Error("a nil chunk was encoded")
	}
}

func TestAGamesOwnTileIsAWallThatSurvivesSaving(t *testing.T) {
	var c tiles.Chunk
	c.Set(3, 4, 200)
	data, _ := tiles.Codec{}.Encode(&c)
	back, err := tiles.Codec{}.Decode(data)
	if err != nil {
		t.Fatal(err)
	}
	if got := back.At(3, 4); got.String() != "Tile(200)" || got.Color().A != 255 || len(back.Rects()) != 1 {
		t.Errorf("got %v with rectangles %v", got, back.Rects())
	}
}
