package wire

import (
	"bufio"
	"bytes"
	"math"
	"slices"
	"testing"

	"github.com/chunkstream/chunkstream/internal/property"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/gen"
	"github.com/leanovate/gopter/prop"
)

func TestKeysAreReadAsTheyWereWritten(t *testing.T) {
	// These are on both sides of the longest near step, and of the ends of the range.
	axis := gen.OneConstOf(int32(0), int32(-1), int32(15), int32(16), int32(-16), int32(-17), int32(math.MaxInt32), int32(math.MinInt32))
	key := gopter.CombineGens(gen.OneConstOf(uint8(0), uint8(0), uint8(15)), axis, axis, axis).Map(func(v []any) lod.Key {
		return lod.Key{Level: v[0].(uint8), Pos: streaming.Coord{X: v[1].(int32), Y: v[2].(int32), Z: v[3].(int32)}}
	})
	properties := gopter.NewProperties(property.Parameters(t, 50))
	properties.Property("in two full groups", prop.ForAllNoShrink(func(keys []lod.Key) bool {
		var w Writer
		var data []byte
		for group := range slices.Chunk(keys, MaxGroup) {
			data = w.Append(data, Record{Kind: Offer, Keys: group})
		}
		r := Reader{From: bufio.NewReader(bytes.NewReader(data)), Levels: lod.MaxLevels}
		first, _ := r.Next()
		second, _ := r.Next()
		return slices.Equal(append(first.Keys, second.Keys...), keys)
	}, gen.SliceOfN(2*MaxGroup, key)))
	properties.TestingRun(t)
}
