package catalog

import (
	"context"
	"errors"

	"github.com/chunkstream/chunkstream/streaming/cluster/internal/format"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/jet"
)

// list fills the table with what was saved before the news starts. After a failure it can be called again.
func (s *scribe) list(ctx context.Context) error {
	if !closed(s.loaded) {
		if err := s.load(ctx); err != nil {
			return err
		}
		s.scanned = s.covered
		close(s.loaded)
	}
	if err := s.scan(ctx); err != nil {
		return err
	}
	if err := s.checkIndex(ctx); err != nil && !errors.Is(err, format.ErrLost) {
		return err
	}
	close(s.listed)
	return nil
}

// load adds the stored copy to the table.
func (s *scribe) load(ctx context.Context) error {
	existed := s.stored.sequence != 0
	t, whole, err := s.stored.Load(ctx)
	if err != nil {
		return err
	}
	s.heed()
	s.trusted, s.covered, s.paged = whole, 0, 0
	if whole {
		s.covered = s.stored.head.Covered
	} else if existed {
		s.log.Warn("the world's catalog is incomplete, and is made anew from the world", "world", s.name)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.table.absorb(t)
	s.markAfter(0)
	return nil
}

// scan adds the chunks that are later than the stored copy.
func (s *scribe) scan(ctx context.Context) error {
	scan := s.stream.Scan(s.scanned, false)
	defer scan.Close()
	for {
		m, err := scan.Next(ctx, s.opened)
		if m == nil {
			return err
		}
		s.scanned = m.Sequence
		kind, pos := s.name.Parse(m.Subject)
		s.mu.Lock()
		if kind == format.Chunk {
			s.raise(pos, m.Sequence)
		}
		if m.Sequence == s.heard {
			s.inBatch = jet.InBatch(m)
		}
		s.mu.Unlock()
	}
}

// checkIndex adds the chunks that the leader's index has and the scan did not find,
// which are those that are unreadable. It lists the index only if the numbers differ.
func (s *scribe) checkIndex(ctx context.Context) error {
	// A lease or a part that comes between the requests counts as a chunk, so it looks twice.
	for range 2 {
		want, err := s.countChunks(ctx)
		if err != nil {
			return err
		}
		enough := false
		if err := s.current(ctx, func() { enough = s.table.Len() >= want }); err != nil || enough {
			return err
		}
	}
	subjects, err := s.stream.Subjects(ctx, s.name.Chunks())
	if err != nil {
		return err
	}
	// Those that were saved just now come with the news.
	if err := s.current(ctx, func() {}); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, subject := range subjects {
		if kind, pos := s.name.Parse(subject); kind == format.Chunk && s.table.Version(pos) == 0 {
			s.raise(pos, SomeVersion)
			s.outdated = true
		}
	}
	return nil
}

// countChunks counts the other subjects, which are few, and takes them from the total.
func (s *scribe) countChunks(ctx context.Context) (chunks int, err error) {
	err = s.stream.Retry(ctx, func(ctx context.Context) error {
		others := 0
		for _, filter := range s.name.Others() {
			matching, all, err := s.stream.Count(ctx, filter)
			if err != nil {
				return err
			}
			others += matching
			chunks = all - others
		}
		return nil
	})
	return chunks, err
}
