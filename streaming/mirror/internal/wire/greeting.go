package wire

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
)

const (
	protocolName    = "chunkstream mirror "
	protocolVersion = "1"
	// Greeting opens each direction. It is a line of text, so that a server of
	// another protocol answers it rather than waits for more.
	Greeting        = protocolName + protocolVersion + "\r\n"
	longestGreeting = 32
)

// ErrIncompatible means that the other end is not one that this end can work with.
var ErrIncompatible = errors.New("the other end is incompatible")

// strangers are the first bytes of what is most often found in a mirror's place.
var strangers = []struct{ start, cause string }{
	{"HTTP/", "it is an HTTP server; check the port, or dial it as a WebSocket"},
	{"GET ", "it is an HTTP client; accept its WebSocket first"},
	{"\x15\x03", "it expects TLS"},
	{"\x16\x03", "it speaks TLS"},
}

// ReadGreeting reads the other end's first line, and names the cause if it is not ours.
func ReadGreeting(r *bufio.Reader) error {
	var line string
	for len(line) < longestGreeting && !strings.HasSuffix(line, "\n") {
		b, err := r.ReadByte()
		if err != nil {
			return fmt.Errorf("no greeting came, so check the address and whether it needs TLS: %w", err)
		}
		line += string([]byte{b})
		for _, s := range strangers {
			if line == s.start {
				return fmt.Errorf("%w: %s", ErrIncompatible, s.cause)
			}
		}
	}
	if line == Greeting {
		return nil
	}
	if version, ours := strings.CutPrefix(line, protocolName); ours {
		return fmt.Errorf("%w: it speaks version %q of the protocol and this program speaks version %s; upgrade the older one",
			ErrIncompatible, strings.TrimSpace(version), protocolVersion)
	}
	return fmt.Errorf("%w: it is not a mirror, since it began with %q", ErrIncompatible, line)
}

// World is the body of a welcome. It can be compared.
type World struct {
	Shape
	ID string
}

// Shape is the part of a welcome that has a fixed size, in the order of its bytes.
type Shape struct {
	Levels    uint8
	ChunkSize streaming.Vec3
	Bounded   bool
	Bounds    streaming.Box
}

const welcomeSize = 1 + 3*8 + 1 + 6*4

// NewWorld describes a world.
func NewWorld(id string, grid streaming.Grid, levels int) World {
	w := World{ID: id, Shape: Shape{Levels: uint8(levels), ChunkSize: grid.ChunkSize}}
	if grid.Bounds != nil {
		w.Bounded, w.Bounds = true, *grid.Bounds
	}
	return w
}

// Grid returns the grid of level 0.
func (w World) Grid() streaming.Grid {
	grid := streaming.Grid{ChunkSize: w.ChunkSize}
	if w.Bounded {
		grid.Bounds = &w.Bounds
	}
	return grid
}

// String says all that makes the world differ from another.
func (w World) String() string {
	text := fmt.Sprintf("%q, with %d levels and chunks of %v", w.ID, w.Levels, w.ChunkSize)
	if w.Bounded {
		text += fmt.Sprintf(" from %v to %v", w.Bounds.Min, w.Bounds.Max)
	}
	return text
}

// Body returns the body of the world's welcome.
func (w World) Body() []byte {
	body, _ := binary.Append(nil, binary.LittleEndian, w.Shape) // a Shape has a fixed size
	return append(body, w.ID...)
}

// ParseWelcome reads the body of a welcome.
func ParseWelcome(body []byte) (w World, err error) {
	n, err := binary.Decode(body, binary.LittleEndian, &w.Shape)
	if err != nil {
		return World{}, Malformedf("the welcome is cut short")
	}
	w.ID = string(body[n:])
	if w.Levels < 1 || w.Levels > lod.MaxLevels {
		return World{}, Malformedf("the world has %d levels; it must have from 1 to %d", w.Levels, lod.MaxLevels)
	}
	if _, err := streaming.NewTracker(w.Grid()); err != nil {
		return World{}, Malformedf("the world's grid: %v", err)
	}
	return w, nil
}
