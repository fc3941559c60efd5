package catalog

import (
	"maps"
	"math"
	"testing"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/gen"
	"github.com/leanovate/gopter/prop"

	"github.com/chunkstream/chunkstream/internal/property"
	"github.com/chunkstream/chunkstream/streaming"
)

func TestATableAgreesWithAMapAlsoWhenItIsStoredAndMerged(t *testing.T) {
	axis := gen.OneGenOf(gen.Int32Range(-2, 1), gen.OneConstOf(int32(math.MinInt32), int32(math.MaxInt32)))
	properties := gopter.NewProperties(property.Parameters(t, 100))
	properties.Property("table", prop.ForAll(func(saves [][]int32) bool {
		var whole, merged Table
		var halves [2]Table
		want := map[streaming.Coord]uint64{}
		for i, v := range saves {
			c, version := streaming.Coord{X: v[0], Y: v[1], Z: v[2]}, uint64(uint32(v[3]))<<20+1
			want[c] = max(want[c], version)
			whole.Raise(c, version)
			halves[i%2].Raise(c, version)
		}
		var stored []byte
		for key, p := range halves[0].pages {
			stored = appendPage(stored, key, p, 0)
		}
		err := decodePages(stored, merged.Raise)
		merged.absorb(&halves[1])
		for c, version := range want {
			if merged.Version(c) != version {
				return false
			}
		}
		return err == nil && maps.Equal(maps.Collect(whole.All()), want) && merged.Len() == len(want) &&
			merged.digest == whole.digest && len(maps.Collect(whole.Beyond(&merged))) == 0 &&
			(len(stored) == 0 || decodePages(stored[:len(stored)-1], merged.Raise) != nil)
	}, gen.SliceOf(gen.SliceOfN(4, axis))))
	properties.TestingRun(t)
}
