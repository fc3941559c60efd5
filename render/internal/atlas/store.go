package atlas

import (
	"iter"
	"slices"
)

// blocksID names a set of blocks in a [Store]: a cell's own by that cell, and a spare one by a negative number.
type blocksID int32

// commonRoom is as many blocks as most drivers allow in a buffer texture: just under 2²⁷ words.
const commonRoom = 1<<27/len(Blocks{}) - 1

// Store is a copy of the buffer of blocks. A larger buffer is filled from it,
// because Apple's driver cannot copy one buffer to another.
//
// The buffer has the blocks of each cell for Sight, and after them spare ones
// for the other rays of the chunks that need their own.
type Store struct {
	own, spare []*Blocks
	free       []blocksID
	dirty      []blocksID

	ownRoom, spareRoom int // the buffer's layout
}

func newStore() Store {
	filled := func(word uint32) *Blocks { return (*Blocks)(slices.Repeat([]uint32{word}, len(Blocks{}))) }
	return Store{own: []*Blocks{EmptyCell: filled(EmptyWord), SolidCell: filled(SolidWord)}}
}

// Room returns the number of [Blocks] that the buffer must hold. When it changes, all must be uploaded again.
func (s *Store) Room() int { return s.ownRoom + s.spareRoom }

// Changed yields the blocks written since the last call, or all of them, with their places in the buffer.
func (s *Store) Changed(all bool) iter.Seq2[int, *Blocks] {
	return func(yield func(int, *Blocks) bool) {
		if all {
			s.dirty = s.dirty[:0]
			for id := -len(s.spare); id < len(s.own); id++ {
				s.dirty = append(s.dirty, blocksID(id))
			}
		}
		for _, id := range s.dirty {
			if b := *s.at(id); b != nil && !yield(s.place(id), b) {
				return
			}
		}
		s.dirty = s.dirty[:0]
	}
}

// layOut makes room for so many cells and for the spare blocks, and reports whether any blocks have moved.
func (s *Store) layOut(cells int) (moved bool) {
	moved = s.ownRoom != int(FirstCell)+cells
	s.ownRoom = int(FirstCell) + cells
	// Each growth uploads all the blocks again, so the spare room grows with the cells,
	// and seldom by itself. A landscape with lakes takes about one set for each cell.
	if n := len(s.spare); n > s.spareRoom || (n > 0 && moved) {
		if s.spareRoom = max(s.spareRoom, min(cells+cells/4, commonRoom-s.ownRoom)); n > s.spareRoom {
			s.spareRoom = min(2*n, 2*cells)
		}
	}
	return moved
}

func (s *Store) place(id blocksID) int {
	if id < 0 {
		return s.ownRoom + int(^id)
	}
	return int(id)
}

func (s *Store) at(id blocksID) **Blocks {
	if id < 0 {
		return &s.spare[^id]
	}
	for int(id) >= len(s.own) {
		s.own = append(s.own, nil)
	}
	return &s.own[id]
}

// write returns blocks to be filled, which the next Changed will yield.
func (s *Store) write(id blocksID) *Blocks {
	b := s.at(id)
	if *b == nil {
		*b = new(Blocks) // an allocation of its own, as cgo demands of what it is lent
	}
	s.dirty = append(s.dirty, id)
	return *b
}

func (s *Store) takeSpare() (id blocksID) {
	if n := len(s.free); n > 0 {
		id, s.free = s.free[n-1], s.free[:n-1]
		return id
	}
	s.spare = append(s.spare, nil)
	return blocksID(-len(s.spare))
}

func (s *Store) giveBack(id blocksID) {
	if id < 0 {
		s.free = append(s.free, id)
	}
}
