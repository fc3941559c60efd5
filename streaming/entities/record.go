package entities

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/chunkstream/chunkstream/streaming"
)

// record is the entities that are saved with one chunk. Each saved entity is in exactly one,
// and passes to another only inside a transaction on both. Its values are read when the record
// is encoded, so a saved position may be in another chunk; the crossing then goes on after a load.
//
// It is the content of the keeper's streamer, where nil is a chunk that was never saved.
type record struct {
	marked bool // the streamer has been told of an edit since it last encoded the record
	stale  bool // the streamer will replace it
	pos    streaming.Coord
	live   []slot
	asleep table // the rows that are not live; nil if there are none
}

// A stored record is this header and then, unless it is empty, a snapshot of its
// rows. The generated reader of snapshots copes with changes to the schema.
const (
	recordMagic   = "SGE"
	recordVersion = 1
)

type codec struct {
	roster *roster
	kind   kind
	buf    []byte
}

func (c *codec) Encode(rec *record) ([]byte, error) {
	rec.marked = false
	c.buf = append(append(c.buf[:0], recordMagic...), recordVersion)
	count := len(rec.live)
	if rec.asleep != nil {
		count += rec.asleep.Len()
	}
	if count == 0 {
		return c.buf, nil
	}
	// A new table, since a snapshot also lists the handles that a table has had.
	rows := c.kind.newTable()
	rows.Reserve(count)
	for _, s := range rec.live {
		c.kind.putLive(rows, &c.roster.entities[s])
	}
	if rec.asleep != nil {
		for row, id := range rec.asleep.ID() {
			if id != 0 {
				_, _ = c.kind.copyRow(rows, rec.asleep, row) // it fails only for a second copy of a live row
			}
		}
	}
	data, err := rows.AppendBinary(c.buf)
	if err == nil {
		c.buf = data
	}
	return data, err
}

// putLive adds a live entity to a table, as the last tick saw it, in place of any row with its ID.
func (k kind) putLive(to table, e *entity) {
	removeID(to, e.id)
	at := to.Add()
	_ = to.SetID(at, e.id) // it was just freed
	k.copyShadow(to, at, int(e.row))
}

func (c *codec) Decode(data []byte) (*record, error) {
	rest, ok := bytes.CutPrefix(data, []byte(recordMagic))
	switch {
	case !ok || len(rest) == 0:
		return nil, errors.New("the record does not hold entities; give them a store of their own")
	case rest[0] != recordVersion:
		return nil, fmt.Errorf("the record has format %d, and this release reads format %d", rest[0], recordVersion)
	case len(rest) == 1:
		return &record{}, nil
	}
	rows := c.kind.newTable()
	if err := rows.UnmarshalBinary(rest[1:]); err != nil {
		return nil, err
	}
	keyed := 0
	for row, id := range rows.ID() {
		if at, _ := rows.ByID(id); id != 0 && at == row {
			keyed++
		}
	}
	if keyed != rows.Len() {
		return nil, errors.New("the record holds a row with no ID")
	}
	return &record{asleep: rows}, nil
}

// sleepers returns the table of rows that are not live, and makes it if need be.
func (rec *record) sleepers(k kind) table {
	if rec.asleep == nil {
		rec.asleep = k.newTable()
	}
	return rec.asleep
}

// removeSleeper removes the row that has an ID from those that are not live, if it is there.
func (rec *record) removeSleeper(id uint64) {
	if rec.asleep == nil {
		return
	}
	removeID(rec.asleep, id)
	if rec.asleep.Len() == 0 {
		rec.asleep = nil
	}
}
