package boltpage

import (
	"bytes"
	"io"
)

// maxDepth is far above any real tree, and bounds the recursion.
const maxDepth = 64

// structure checks that bbolt can safely read and write a file.
type structure struct {
	pageFile
	claimed []bool
}

// Check reads every page in use. It returns nil if the pages form a
// sorted tree inside the file, and none is used twice or also listed as free.
func Check(r io.ReaderAt, size int64) error {
	m, err := LatestMeta(r)
	if err != nil {
		return err
	}
	if have := uint64(size / m.PageSize); have < m.Pages {
		return damaged("it is cut short, with %d of its %d pages", have, m.Pages)
	}
	s := structure{pageFile{r, m.PageSize, m.Pages}, make([]bool, m.Pages)}
	if err := s.tree(m.Root, nil, nil, 0); err != nil {
		return err
	}
	if m.Freelist == noFreelist {
		return nil
	}
	return s.freelist(m.Freelist)
}

// claim reads a page, and notes that it has an owner.
func (s *structure) claim(id uint64) (Page, error) {
	p, span, err := s.start(id)
	if err != nil {
		return nil, err
	}
	if !s.fits(id, span) {
		return nil, damaged("page %d claims to span %d pages", id, span)
	}
	for i := id; i < id+span; i++ {
		if s.claimed[i] {
			return nil, damaged("page %d is used twice", i)
		}
		s.claimed[i] = true
	}
	return s.extend(p, id, span)
}

// tree checks the pages under id. Their keys must begin with first and stay
// below limit; nil stands for no such condition.
func (s *structure) tree(id uint64, first, limit []byte, depth int) error {
	p, err := s.claim(id)
	if err != nil {
		return err
	}
	return s.node(id, p, first, limit, depth)
}

func (s *structure) node(id uint64, p Page, first, limit []byte, depth int) error {
	branch := p.Flags() == Branch
	if depth > maxDepth || (!branch && p.Flags() != leaf) || (p.Count() == 0 && (branch || first != nil)) {
		return damaged("page %d does not belong in the tree", id)
	}
	// Going backwards, each key is the limit of the entry before it.
	for i := p.Count() - 1; i >= 0; i-- {
		e, ok := p.Element(i)
		if !ok {
			return damaged("entry %d of page %d lies outside it", i, id)
		}
		if (limit != nil && bytes.Compare(e.Key, limit) >= 0) || (i == 0 && first != nil && !bytes.Equal(e.Key, first)) {
			return damaged("the keys of page %d are out of order", id)
		}
		var err error
		if branch {
			err = s.tree(e.Child, e.Key, limit, depth+1)
		} else if e.bucket {
			err = s.bucket(id, e, depth+1)
		}
		if err != nil {
			return err
		}
		limit = e.Key
	}
	return nil
}

func (s *structure) bucket(id uint64, e Element, depth int) error {
	if e.root() != 0 {
		return s.tree(e.root(), nil, nil, depth)
	}
	p, ok := e.inline()
	if !ok {
		return damaged("a bucket in page %d is unreadable", id)
	}
	return s.node(id, p, nil, nil, depth)
}

// freelist checks that the next save will not write over a page in use.
func (s *structure) freelist(id uint64) error {
	p, err := s.claim(id)
	if err != nil {
		return err
	}
	count, ids := uint64(p.Count()), p[HeaderSize:]
	if count == 0xFFFF { // too many for the header: the real count comes first
		count, ids = native.Uint64(ids), ids[8:]
	}
	if p.Flags() != freelist || count > uint64(len(ids)/8) {
		return damaged("its list of free pages is unreadable")
	}
	for i := range count {
		free := native.Uint64(ids[8*i:])
		if free < 2 || free >= s.pages || s.claimed[free] {
			return damaged("page %d is wrongly listed as free", free)
		}
		s.claimed[free] = true
	}
	return nil
}
