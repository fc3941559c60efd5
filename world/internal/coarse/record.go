package coarse

import (
	"encoding/binary"
	"errors"
	"maps"
	"slices"

	"github.com/chunkstream/chunkstream/world/voxel"
)

var errBadSurvey = errors.New("the survey is damaged")

// Bytes returns the survey as signed varints: land; the number of materials seen,
// and each one's number and count; and then for each shaft its material and, unless
// that is 0, its bed, its top, and how far below that bedTop, bottom and mean lie.
func (s *Survey) Bytes() []byte {
	var b []byte
	put := func(values ...int64) {
		for _, v := range values {
			b = binary.AppendVarint(b, v)
		}
	}
	put(s.land, int64(len(s.seen)))
	for _, material := range slices.Sorted(maps.Keys(s.seen)) {
		put(int64(material), s.seen[material])
	}
	for _, sh := range &s.shafts {
		put(int64(sh.material))
		if sh.material != 0 {
			put(int64(sh.bed), sh.top, sh.top-sh.bedTop, sh.top-sh.bottom, sh.top*meanScale-sh.mean)
		}
	}
	return b
}

// ParseSurvey undoes [Survey.Bytes].
func ParseSurvey(b []byte) (*Survey, error) {
	whole := true
	next := func() int64 {
		v, n := binary.Varint(b)
		b, whole = b[max(n, 0):], whole && n > 0
		return v
	}
	s := &Survey{land: next(), seen: map[voxel.Voxel]int64{}}
	for n := next(); n > 0 && whole; n-- {
		material := voxel.Voxel(next())
		s.seen[material] = next()
	}
	for i := range s.shafts {
		sh := &s.shafts[i]
		sh.material = voxel.Voxel(next())
		if sh.material != 0 {
			sh.bed, sh.top = voxel.Voxel(next()), next()
			sh.bedTop, sh.bottom, sh.mean = sh.top-next(), sh.top-next(), sh.top*meanScale-next()
		}
	}
	if !whole || len(b) > 0 || s.land <= 0 {
		return nil, errBadSurvey
	}
	return s, nil
}
