package wire

import (
	"bufio"

	"github.com/chunkstream/chunkstream/streaming/lod"
)

// Record is one piece of news about chunks. Its kind says which fields count.
type Record struct {
	Kind Kind
	// Keys has a group for Offer, Left and Broken, and one key for Chunk and Difference.
	// For Copy it has the chunk, and then the one whose content it takes.
	Keys    []lod.Key
	Digest  Digest  // Offer: of the group
	Check   Check   // Difference and Copy: of the result
	Content Content // Chunk
	Steps   []byte  // Difference: see package delta
}

// Writer writes the records of one connection. The zero Writer is ready.
type Writer struct {
	last lod.Key
	head []byte
}

// Append appends a record.
func (w *Writer) Append(dst []byte, r Record) []byte {
	w.head = w.head[:0]
	switch r.Kind {
	case Offer:
		w.head = append(w.head, r.Digest[:]...)
	case Difference, Copy:
		w.head = append(w.head, r.Check[:]...)
	}
	for _, k := range r.Keys {
		w.head = appendKey(w.head, w.last, k)
		w.last = k
	}
	if r.Kind == Chunk {
		w.head = Content{Size: r.Content.Size}.Append(w.head)
		return Append(dst, r.Kind, w.head, r.Content.Body)
	}
	return Append(dst, r.Kind, w.head, r.Steps)
}

// Reader reads the records of one connection.
type Reader struct {
	From   *bufio.Reader
	Levels uint8 // of the world
	last   lod.Key
}

// Next returns the next record, which is the caller's.
func (r *Reader) Next() (Record, error) {
	kind, body, err := Read(r.From, Records)
	if err != nil {
		return Record{}, err
	}
	record := Record{Kind: kind}
	least, most := 1, MaxGroup
	switch kind {
	case Offer:
		body = body[copy(record.Digest[:], body):]
	case Chunk:
		most = 1
	case Difference:
		body, most = body[copy(record.Check[:], body):], 1
	case Copy:
		body, least, most = body[copy(record.Check[:], body):], 2, 2
	}
	for len(record.Keys) < least || len(record.Keys) < most && len(body) > 0 {
		if r.last, body, err = cutKey(body, r.last); err != nil {
			return Record{}, err
		}
		if r.last.Level >= r.Levels {
			return Record{}, Malformedf("a key names level %d of a world with %d levels", r.last.Level, r.Levels)
		}
		record.Keys = append(record.Keys, r.last)
	}
	switch {
	case kind == Chunk:
		record.Content, err = ParseContent(body)
	case kind == Difference:
		record.Steps = body
	case len(body) > 0:
		err = Malformedf("a record of kind %d has more than %d keys", kind, most)
	}
	return record, err
}

// Held is the body of an answer to an offer that the client could not match. It has
// a bit for each key, which is set if the client has some content for that key.
type Held []byte

// NewHeld returns the bits for a group of so many keys, all clear.
func NewHeld(keys int) Held { return make(Held, (keys+7)/8) }

// Set sets the bit of key i.
func (h Held) Set(i int) { h[i/8] |= 1 << (i % 8) }

// Has reports whether the bit of key i is set.
func (h Held) Has(i int) bool { return h[i/8]&(1<<(i%8)) != 0 }
