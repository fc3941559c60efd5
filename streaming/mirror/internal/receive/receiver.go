// Package receive is the client's side of a mirror, from the pieces on a connection
// to the chunks in memory and in the cache.
package receive

import (
	"bufio"
	"fmt"
	"slices"

	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/streaming/mirror/internal/delta"
	"github.com/chunkstream/chunkstream/streaming/mirror/internal/link"
	"github.com/chunkstream/chunkstream/streaming/mirror/internal/wire"
)

// Receiver applies the records of one connection. It runs apart from the link's reader,
// so that a slow cache holds up none of the game's messages.
type Receiver struct {
	link     *link.Link
	replica  *Replica
	cache    *Cache
	expander wire.Expander
	pieces   chan []byte
	piece    []byte // what is left of the one being read
	// cacheHangs says that the cache is not read for the rest of this connection.
	cacheHangs bool
}

// NewReceiver returns a receiver that takes pieces, and does nothing with them until it is run.
func NewReceiver(l *link.Link, replica *Replica, cache *Cache, expander wire.Expander) *Receiver {
	return &Receiver{link: l, replica: replica, cache: cache, expander: expander, pieces: make(chan []byte, wire.MaxPiecesAhead)}
}

// Put takes a piece from the link's reader.
func (r *Receiver) Put(piece []byte) error {
	select {
	case r.pieces <- piece:
		return nil
	default:
		return wire.Malformedf("the server sent more than %d pieces ahead", wire.MaxPiecesAhead)
	}
}

// Read gives the pieces as one stream, and tells the server of each that it begins.
func (r *Receiver) Read(p []byte) (int, error) {
	for len(r.piece) == 0 {
		select {
		case r.piece = <-r.pieces:
		case <-r.link.Context().Done():
		}
		if err := r.link.Send(wire.Taken, nil); err != nil {
			return 0, err
		}
	}
	n := copy(p, r.piece)
	r.piece = r.piece[n:]
	return n, nil
}

// Run applies records until the link ends. No other receiver of the replica may be running.
func (r *Receiver) Run(levels uint8) {
	r.replica.releaseAll() // this connection has vouched for nothing yet
	records := wire.Reader{From: bufio.NewReader(r), Levels: levels}
	for r.link.Err() == nil {
		record, err := records.Next()
		if err == nil {
			err = r.apply(record)
		}
		if err != nil {
			r.link.End(err)
		}
	}
}

func (r *Receiver) apply(record wire.Record) error {
	switch record.Kind {
	case wire.Offer:
		return r.answer(record)
	case wire.Left:
		r.replica.release(record.Keys)
		return nil
	case wire.Broken:
		return r.putAll(record.Keys, make([]chunk, len(record.Keys)))
	}
	k := record.Keys[0]
	c, err := r.build(record)
	if err != nil {
		return fmt.Errorf("%v: %w", k, err)
	}
	r.cache.put(k, c.content)
	return r.replica.put(k, c)
}

func (r *Receiver) answer(offer wire.Record) error {
	chunks := make([]chunk, len(offer.Keys))
	for i, k := range offer.Keys {
		chunks[i], _ = r.replica.find(k)
	}
	if !r.cacheHangs && slices.ContainsFunc(chunks, chunk.broken) {
		r.cacheHangs = !r.cache.fill(r.link.Context(), offer.Keys, chunks)
	}
	held := wire.NewHeld(len(chunks))
	var digests []byte
	for i, c := range chunks {
		if !c.broken() {
			held.Set(i)
			digests = append(digests, c.digest[:]...)
		}
	}
	if slices.ContainsFunc(chunks, chunk.broken) || wire.DigestOf(digests) != offer.Digest {
		return r.link.Send(wire.Answer, held)
	}
	if err := r.putAll(offer.Keys, chunks); err != nil {
		return err
	}
	return r.link.Send(wire.Answer, nil)
}

func (r *Receiver) putAll(keys []lod.Key, chunks []chunk) error {
	for i, k := range keys {
		if err := r.replica.put(k, chunks[i]); err != nil {
			return err
		}
	}
	return nil
}

// build returns the chunk that a Chunk, a Copy or a Difference gives.
func (r *Receiver) build(record wire.Record) (chunk, error) {
	if record.Kind == wire.Chunk {
		return digest(r.expander, record.Content)
	}
	from := record.Keys[len(record.Keys)-1]
	c, live := r.replica.find(from)
	if !live || c.broken() {
		return chunk{}, wire.Malformedf("it is to be made from %v, which was not sent", from)
	}
	if record.Kind == wire.Difference {
		old, err := r.expander.Expand(c.content)
		if err != nil {
			return chunk{}, err
		}
		now, err := delta.Apply(old, record.Steps, wire.MaxChunk)
		if err != nil {
			return chunk{}, wire.Malformedf("its difference: %v", err)
		}
		c = chunk{wire.Plain(now), wire.DigestOf(now)}
	}
	if c.digest.Check() != record.Check {
		return chunk{}, wire.Malformedf("it was to be made from another version of %v than was sent", from)
	}
	return c, nil
}

// digest works out the digest of content, which proves that it can be read.
func digest(expander wire.Expander, content wire.Content) (chunk, error) {
	encoded, err := expander.Expand(content)
	if err != nil {
		return chunk{}, err
	}
	return chunk{content, wire.DigestOf(encoded)}, nil
}
