package boltpage

import (
	"io"
	"iter"
)

// Scan yields the key and value of every leaf element that it can read. It looks
// at every page, free ones too. Before each it calls proceed with the page's number
// plus one, and ends if that returns false.
func Scan(r io.ReaderAt, size int64, proceed func(page, pages int) bool) iter.Seq[Element] {
	return func(yield func(Element) bool) {
		f := pageFile{r: r, pageSize: DefaultSize}
		if m, err := LatestMeta(r); err == nil {
			f.pageSize = m.PageSize
		}
		f.pages = uint64(size / f.pageSize)
		for id := uint64(2); id < f.pages && proceed(int(id)+1, int(f.pages)); id++ {
			if p, ok := f.likelyLeaf(id); ok && !p.values(true, yield) {
				return
			}
		}
	}
}

// FreePages says of each page whether the commit at m lists it as free. It returns
// nil if the list is unreadable.
func FreePages(r io.ReaderAt, size int64, m *Meta) []bool {
	pages := min(m.Pages, uint64(size/m.PageSize))
	s := structure{pageFile{r, m.PageSize, pages}, make([]bool, pages)}
	if s.freelist(m.Freelist) != nil {
		return nil
	}
	return s.claimed
}

// likelyLeaf returns as much of page id as can be read, unless it is surely no leaf.
func (f pageFile) likelyLeaf(id uint64) (Page, bool) {
	// An unreadable page is passed over like an overwritten one.
	p, span, err := f.start(id)
	if err != nil || p.Flags() == Branch || p.Flags() == freelist {
		return nil, false
	}
	if span = min(span, f.pages-id); f.fits(id, span) {
		if whole, err := f.extend(p, id, span); err == nil {
			p = whole
		}
	}
	return p, true
}

// values yields a leaf's elements, and for an outer leaf those of its inline buckets.
func (p Page) values(outer bool, yield func(Element) bool) bool {
	for i := range p.Count() {
		switch e, ok := p.Element(i); {
		case !ok:
		case !e.bucket:
			if !yield(e) {
				return false
			}
		case outer:
			if inner, ok := e.inline(); ok && !inner.values(false, yield) {
				return false
			}
		}
	}
	return true
}
