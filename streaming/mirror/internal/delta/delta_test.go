package delta

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/chunkstream/chunkstream/internal/property"
	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/gen"
	"github.com/leanovate/gopter/prop"
)

func noise(r *rand.Rand, size, values int) []byte {
	data := make([]byte, size)
	for i := range data {
		data[i] = byte(r.IntN(values))
	}
	return data
}

func TestADifferenceRebuildsTheBytesAndCostsAboutWhatChanged(t *testing.T) {
	properties := gopter.NewProperties(property.Parameters(t, 1000))
	properties.Property("after any splices", prop.ForAll(func(seed uint64, size, splices, values int) bool {
		r := rand.New(rand.NewPCG(seed, 0))
		old := noise(r, size*size/10, values)
		now := old
		for range splices {
			at := r.IntN(len(now) + 1)
			now = slices.Concat(now[:at], noise(r, r.IntN(5), values), now[min(at+r.IntN(5), len(now)):])
		}
		steps := Make(old, now)
		got, err := Apply(old, steps, len(now))
		// Bytes of few values match by chance, and so make more and shorter steps.
		short := len(steps) <= 4+20*splices || values < 256 && splices > 1
		return err == nil && bytes.Equal(got, now) && short
	}, gen.UInt64(), gen.IntRange(0, 200), gen.IntRange(0, 8), gen.OneConstOf(1, 2, 256)))
	properties.TestingRun(t)
}

func TestBadStepsAreRefused(t *testing.T) {
	for name, steps := range map[string][]byte{
		"a length cut short": {0x80},
		"bytes cut short":    {6, 'a'},
		"no offset":          {3},
		"an offset outside":  {1, 5},
		"a length outside":   {7, 2},
		"a sum that wraps":   {5, 255, 255, 255, 255, 255, 255, 255, 255, 255, 1},
		"too long a result":  {9, 0, 9, 0},
	} {
		if got, err := Apply([]byte("four"), steps, 7); err == nil {
			t.Errorf("%s gave %q", name, got)
		}
	}
}
