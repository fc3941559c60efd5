// Package format is what a world looks like inside its JetStream stream: the
// subjects, the headers and the bodies. docs/formats.md describes it for readers.
package format

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/chunkstream/chunkstream/streaming"
)

// The headers of the stream's messages.
const (
	// ServerHeader names the server that wrote a chunk or a lease, or that owns an area.
	ServerHeader = "Chunkstream-Server"
	// PartsHeader stands on a chunk whose body is in parts; see [Upload].
	PartsHeader = "Chunkstream-Parts"
	// LeaseHeader is how long a lease lasts, in nanoseconds.
	LeaseHeader = "Chunkstream-Lease"
	// SentHeader is when a lease was renewed, in nanoseconds on its server's own clock.
	SentHeader = "Chunkstream-Sent"
)

// Kind is the token after the world's name, which says what a subject holds.
type Kind string

// The kinds of subject that a server follows.
const (
	Chunk Kind = "chunk"
	Area  Kind = "area"
	Lease Kind = "lease"
)

// Name is a world's name that is safe as one token of a subject.
type Name string

var validName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// CheckName refuses a name that could reach into other subjects, or that cannot name a stream.
func CheckName(name string) (Name, error) {
	if !validName.MatchString(name) {
		return "", fmt.Errorf("%w: the world's name %q must be 1 to 64 letters, digits, '-' or '_'", streaming.ErrInvalid, name)
	}
	return Name(name), nil
}

// Stream is the name of the world's stream.
func (n Name) Stream() string { return "chunkstream-" + string(n) }

// Scratch is a subject whose messages mean nothing.
func (n Name) Scratch() string { return n.Lease("none") }

// Others match every subject but the chunks'. Those that change least come first.
func (n Name) Others() []string {
	return []string{n.World(), n.prefix() + "area.>", n.Leases(), n.prefix() + "part.>"}
}

// Leases matches every lease's subject.
func (n Name) Leases() string { return n.Lease(">") }

func (n Name) prefix() string { return "chunkstream." + string(n) + "." }

// All matches every subject of the world's stream.
func (n Name) All() string { return n.prefix() + ">" }

// World is the subject of the [World] message.
func (n Name) World() string { return n.prefix() + "world" }

// Chunk is the subject of a chunk's record.
func (n Name) Chunk(c streaming.Coord) string { return n.at(Chunk, c) }

// Chunks matches every chunk's record.
func (n Name) Chunks() string { return n.prefix() + "chunk.>" }

// Area is the subject that names an area's owner. Areas are counted as chunks are.
func (n Name) Area(a streaming.Coord) string { return n.at(Area, a) }

// Lease is the subject on which a server shows that it is alive.
func (n Name) Lease(server string) string { return n.prefix() + "lease." + server }

// Part is the subject of one part of a large record.
func (n Name) Part(c streaming.Coord, upload string, i int) string {
	return n.at("part", c) + "." + upload + "." + strconv.Itoa(i)
}

// Upload matches the parts of one upload.
func (n Name) Upload(c streaming.Coord, upload string) string {
	return n.at("part", c) + "." + upload + ".*"
}

// Parts matches the parts of all uploads for a chunk.
func (n Name) Parts(c streaming.Coord) string { return n.at("part", c) + ".>" }

func (n Name) at(kind Kind, c streaming.Coord) string {
	return fmt.Sprintf("%s%s.%d.%d.%d", n.prefix(), kind, c.X, c.Y, c.Z)
}

// Parse returns what a subject holds, and for a chunk or an area its position.
// The kind is empty for any subject that is none of the three.
func (n Name) Parse(subject string) (Kind, streaming.Coord) {
	token, rest, _ := strings.Cut(strings.TrimPrefix(subject, n.prefix()), ".")
	switch kind := Kind(token); kind {
	case Lease:
		return kind, streaming.Coord{}
	case Chunk, Area:
		if c, ok := parseCoord(rest); ok {
			return kind, c
		}
	}
	return "", streaming.Coord{}
}

func parseCoord(text string) (c streaming.Coord, ok bool) {
	for _, axis := range [...]*int32{&c.X, &c.Y, &c.Z} {
		var number string
		number, text, ok = strings.Cut(text, ".")
		v, err := strconv.ParseInt(number, 10, 32)
		if err != nil {
			return c, false
		}
		*axis = int32(v)
	}
	return c, !ok
}
