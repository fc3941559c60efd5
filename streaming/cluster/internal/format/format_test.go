package format

import (
	"errors"
	"math"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/gen"
	"github.com/leanovate/gopter/prop"

	"github.com/chunkstream/chunkstream/internal/property"
	"github.com/chunkstream/chunkstream/streaming"
)

func TestAreasTileTheWorldAndSubjectsNameTheirChunk(t *testing.T) {
	axis := gen.OneGenOf(gen.Int32(), gen.Int32Range(-40, 40), gen.OneConstOf(int32(math.MinInt32), int32(math.MaxInt32)))
	extent := gen.OneGenOf(gen.Int32Range(0, 20), gen.Int32Range(0, math.MaxInt32))
	properties := gopter.NewProperties(property.Parameters(t, 1000))
	properties.Property("tile", prop.ForAll(func(v, s []int32) bool {
		c, size := streaming.Coord{X: v[0], Y: v[1], Z: v[2]}, AreaSize(s)
		area := size.Of(c)
		box := size.Box(area)
		kind, parsed := Name("w").Parse(Name("w").Chunk(c))
		return box.Contains(c) && size.Of(box.Min) == area && size.Of(box.Max) == area &&
			(s[0] == 0 || float64(area.X) == math.Floor(float64(c.X)/float64(s[0]))) &&
			kind == Chunk && parsed == c
	}, gen.SliceOfN(3, axis), gen.SliceOfN(3, extent)))
	properties.TestingRun(t)
}

func TestAStraySubjectIsNoChunk(t *testing.T) {
	for _, rest := range []string{"chunk.1.2", "chunk.1.2.3.4", "chunk.a.2.3", "chunk.2147483648.0.0", "part.1.2.3.A.0", "world"} {
		if kind, _ := Name("w").Parse("chunkstream.w." + rest); kind != "" {
			t.Errorf("%s is a %s", rest, kind)
		}
	}
}

func TestAFrameThatClaimsTooMuchIsRefused(t *testing.T) {
	header := zstd.Header{SingleSegment: true, HasFCS: true, FrameContentSize: MaxRecordSize + 1}
	frame, err := header.AppendTo(nil)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Unpack(frame); !errors.Is(err, streaming.ErrCorrupt) || !errors.Is(err, zstd.ErrDecoderSizeExceeded) {
		t.Errorf("got %v", err)
	}
}
