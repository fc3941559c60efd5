package catalog

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/format"
)

// formatVersion is the newest format of a catalog that this release reads, and the one it writes.
const formatVersion = 1

// No world's stream or subjects start with these.
const (
	streamPrefix  = "chunkstream_catalog-"
	subjectPrefix = "chunkstream-catalog."
)

// StreamName is the name of the stream that holds a world's catalog.
func StreamName(n format.Name) string { return streamPrefix + string(n) }

// Mentioned reports whether text has a subject or the stream of any catalog in it.
func Mentioned(text string) bool {
	return strings.Contains(text, "."+streamPrefix) || strings.Contains(text, `"`+subjectPrefix)
}

func allSubjects(n format.Name) string { return subjectPrefix + string(n) + ".>" }
func headSubject(n format.Name) string { return subjectPrefix + string(n) + ".head" }

func pageSubject(n format.Name, key streaming.Coord) string {
	return fmt.Sprintf("%s%s.page.%d.%d.%d", subjectPrefix, n, key.X, key.Y, key.Z)
}

var errUnreadable = errors.New("a message of the catalog is unreadable")

// head is the message that every write to a catalog ends with.
type head struct {
	Format int          `json:"format"`
	World  format.World `json:"world"`
	// Covered is the sequence of the world's stream that the catalog describes.
	Covered uint64 `json:"covered"`
	// The pages have all versions up to Paged, and Recent has the later ones.
	Paged  uint64 `json:"paged"`
	Recent []byte `json:"recent,omitempty"`
	// Digest is that of a table of both, so that damage to the catalog itself shows.
	Digest uint64 `json:"digest,string"`
	// Unfinished means that more pages follow.
	Unfinished bool `json:"unfinished,omitempty"`
	// Lost is the cause of a loss that can no longer be seen from the stream's end.
	Lost string `json:"lost,omitempty"`
	// Accepted counts the losses that were accepted.
	Accepted int `json:"accepted,omitempty"`
}

func decodeHead(body []byte) (h head, err error) {
	// A field whose type a later format has changed is passed over, so Format is still read.
	err = json.Unmarshal(body, &h)
	if h.Format > formatVersion {
		return head{}, fmt.Errorf("%w: its catalog has format %d and this program reads up to %d; update the program", format.ErrNewerVersion, h.Format, formatVersion)
	}
	if err != nil || h.Format < 1 || !h.World.AreaSize.Valid() {
		return head{}, errUnreadable
	}
	return h, nil
}

// appendPage encodes the entries of a page whose version is later than after.
func appendPage(to []byte, key streaming.Coord, p *page, after uint64) []byte {
	for _, v := range [...]int32{key.X, key.Y, key.Z} {
		to = binary.AppendVarint(to, int64(v))
	}
	place, version := -1, int64(0)
	for _, e := range p.entries {
		if e.version() > after {
			to = binary.AppendVarint(to, int64(e.place()-place))
			to = binary.AppendVarint(to, int64(e.version())-version)
			place, version = e.place(), int64(e.version())
		}
	}
	return append(to, 0)
}

// decodePages calls each for the chunks of some encoded pages.
func decodePages(data []byte, each func(c streaming.Coord, version uint64)) error {
	sound := true
	next := func() int64 {
		v, n := binary.Varint(data)
		sound = sound && n > 0
		data = data[max(n, 0):]
		return v
	}
	for len(data) > 0 && sound {
		key := streaming.Coord{X: int32(next()), Y: int32(next()), Z: int32(next())}
		place, version := int64(-1), int64(0)
		for step := next(); step != 0; step = next() {
			place += step
			version += next()
			if !sound || place < 0 || place >= pageChunks || version <= 0 || version >= 1<<versionBits {
				return errUnreadable
			}
			each(newEntry(int(place), 0).chunk(key), uint64(version))
		}
	}
	if !sound {
		return errUnreadable
	}
	return nil
}
