package boltpage

import (
	"bytes"
	"io"
	"iter"
)

// Follow yields the elements of a bucket in the order of its tree, as far as that can
// be read. They are those of the commit that m is the root of. In the place of each
// part that is lost it yields false. It calls visit for each page, with its span.
func Follow(r io.ReaderAt, size int64, m *Meta, bucket []byte, visit func(pages int)) iter.Seq2[Element, bool] {
	return func(yield func(Element, bool) bool) {
		pages := min(m.Pages, uint64(size/m.PageSize))
		f := follower{structure{pageFile{r, m.PageSize, pages}, make([]bool, pages)}, visit}
		found := false
		f.page(m.Root, nil, 0, func(e Element, ok bool) bool {
			found = ok && e.bucket && bytes.Equal(e.Key, bucket)
			if !found {
				return true
			}
			if e.root() != 0 {
				f.page(e.root(), nil, 0, yield)
			} else if p, ok := e.inline(); ok {
				f.elements(p, 0, yield)
			} else {
				yield(Element{}, false)
			}
			return false
		})
		if !found {
			yield(Element{}, false)
		}
	}
}

type follower struct {
	file  structure
	visit func(pages int)
}

// page yields the elements under id, whose first key must be first unless that is nil.
func (f *follower) page(id uint64, first []byte, depth int, yield func(Element, bool) bool) bool {
	p, err := f.file.claim(id)
	if err != nil || depth > maxDepth || (p.Flags() != Branch && p.Flags() != leaf) {
		return yield(Element{}, false)
	}
	f.visit(len(p) / int(f.file.pageSize))
	if e, _ := p.Element(0); first != nil && !bytes.Equal(e.Key, first) {
		return yield(Element{}, false)
	}
	return f.elements(p, depth, yield)
}

func (f *follower) elements(p Page, depth int, yield func(Element, bool) bool) bool {
	if !p.countIsRight() {
		return yield(Element{}, false)
	}
	for i := range p.Count() {
		e, more := p.Element(i)
		if more && p.Flags() == Branch {
			more = f.page(e.Child, e.Key, depth+1, yield)
		} else {
			more = yield(e, more)
		}
		if !more {
			return false
		}
	}
	return true
}

// countIsRight notices a count that hides elements: bbolt puts the first key right
// after the last of them.
func (p Page) countIsRight() bool {
	if len(p) < HeaderSize+elementSize {
		return p.Count() == 0
	}
	at := HeaderSize + 4
	if p.Flags() == Branch {
		at = HeaderSize
	}
	return native.Uint32(p[at:]) == uint32(p.Count()*elementSize)
}
