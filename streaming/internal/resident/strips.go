package resident

import (
	"reflect"

	"github.com/chunkstream/chunkstream/internal/soa"
)

const (
	stripLen   = 64
	slabBits   = 8 // a slab has up to 256 strips
	slabBytes  = 128 << 10
	spareSlabs = 2
)

// stripID is a slab's number, counted from 1, and a row of it. Zero is no strip.
type stripID uint32

// strips is the storage for content. It is many small tables, called slabs, and
// not one: growing then copies nothing, and an emptied slab can be given back.
type strips[T any] struct {
	slabs    []*slab[T] // nil where one was given back
	vacant   []int      // those places
	withRoom []int      // may also name slabs that are full, or gone
	empty    int        // slabs with no strip
	count    int        // strips in use
}

type slab[T any] struct {
	soa.Strips[[stripLen]T]
	size   int
	listed bool // in withRoom
}

func (s *strips[T]) locate(id stripID) (*slab[T], int) {
	return s.slabs[id>>slabBits-1], int(id & (1<<slabBits - 1))
}

func (s *strips[T]) add() stripID {
	for {
		if len(s.withRoom) == 0 {
			s.grow()
		}
		i := s.withRoom[len(s.withRoom)-1]
		b := s.slabs[i]
		if b != nil && b.Len() < b.size {
			if s.count++; b.Len() == 0 {
				s.empty--
			}
			return stripID((i+1)<<slabBits | b.Add())
		}
		if s.withRoom = s.withRoom[:len(s.withRoom)-1]; b != nil {
			b.listed = false
		}
	}
}

// grow adds a slab, as large as all that is in use, so that a small world stays small.
func (s *strips[T]) grow() {
	rowBytes := stripLen * (int(reflect.TypeFor[T]().Size()) + 4)
	b := &slab[T]{size: max(1, min(max(s.count, 8), slabBytes/rowBytes, 1<<slabBits)), listed: true}
	b.Reserve(b.size)
	i := len(s.slabs)
	if n := len(s.vacant); n > 0 {
		i, s.vacant = s.vacant[n-1], s.vacant[:n-1]
	} else {
		s.slabs = append(s.slabs, nil)
	}
	s.slabs[i], s.withRoom = b, append(s.withRoom, i)
	s.empty++
}

func (s *strips[T]) remove(id stripID) {
	b, row := s.locate(id)
	i := int(id>>slabBits - 1)
	b.Remove(row)
	s.count--
	if !b.listed {
		b.listed, s.withRoom = true, append(s.withRoom, i)
	}
	if b.Len() > 0 {
		return
	}
	// A few empty slabs are kept, so that steady churn allocates nothing.
	if s.empty++; s.empty > spareSlabs {
		s.empty--
		s.slabs[i], s.vacant = nil, append(s.vacant, i)
	}
}
