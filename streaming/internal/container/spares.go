package container

// Spares keeps values for reuse, so that steady work allocates nothing. The zero value has none.
type Spares[T any] struct {
	free  []*T
	inUse int
}

// Get returns a value as it was put back, or else a new one.
func (s *Spares[T]) Get() *T {
	s.inUse++
	if len(s.free) == 0 {
		return new(T)
	}
	return s.take()
}

// Put takes a value back. It keeps enough for all that are in use to be replaced
// at once, as in a teleport, and no more, so memory follows what is in use.
func (s *Spares[T]) Put(v *T) {
	s.inUse--
	s.free = append(s.free, v)
	for len(s.free) > 4*s.inUse+64 {
		s.take()
		s.free = Trimmed(s.free)
	}
}

// InUse returns how many values have been got and not put back.
func (s *Spares[T]) InUse() int { return s.inUse }

func (s *Spares[T]) take() *T {
	n := len(s.free) - 1
	v := s.free[n]
	s.free[n], s.free = nil, s.free[:n]
	return v
}
