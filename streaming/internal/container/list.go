package container

// Link is the part of a value that puts it in a [List].
type Link[T any] struct {
	// Value leads back to what holds the link. Its holder sets it.
	Value      T
	prev, next *Link[T]
}

// Next returns the following link, or nil.
func (l *Link[T]) Next() *Link[T] { return l.next }

// Listed reports whether the link is in a list.
func (l *Link[T]) Listed() bool { return l.prev != nil }

// List is a doubly linked list of links that live inside its values, so that it
// never allocates. It is one pointer, and may be moved. The zero value is empty.
type List[T any] struct {
	first *Link[T] // whose prev is the last
}

// First returns the first link, or nil.
func (s *List[T]) First() *Link[T] { return s.first }

// Push adds a link, which must be in no list, at the end.
func (s *List[T]) Push(l *Link[T]) {
	l.prev = l
	s.Append(&List[T]{l})
}

// Append moves all of another list's links to the end.
func (s *List[T]) Append(other *List[T]) {
	switch first := other.first; {
	case first == nil:
	case s.first == nil:
		s.first = first
	default:
		last := s.first.prev
		last.next, s.first.prev, first.prev = first, first.prev, last
	}
	other.first = nil
}

// Remove takes a link out of this list.
func (s *List[T]) Remove(l *Link[T]) {
	if l.next != nil {
		l.next.prev = l.prev
	} else {
		s.first.prev = l.prev
	}
	if l == s.first {
		s.first = l.next
	} else {
		l.prev.next = l.next
	}
	l.prev, l.next = nil, nil
}
