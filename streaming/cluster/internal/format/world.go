package format

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"github.com/chunkstream/chunkstream/streaming"
)

// Version is the newest format that this release reads, and the one it writes.
const Version = 1

// ErrNewerVersion means a world's format is later than [Version].
var ErrNewerVersion = errors.New("saved by a newer release")

// ErrLost means that the stream lacks what it once stored. It wraps [streaming.ErrCorrupt].
var ErrLost error = &KindOf{streaming.ErrCorrupt, "the stream has lost data"}

// KindOf is an error that wraps a more general one without repeating its words.
type KindOf struct {
	General error
	Text    string
}

func (e *KindOf) Error() string { return e.Text }
func (e *KindOf) Unwrap() error { return e.General }

// World says whose edits a stream holds. It is written once. A grid's bounds
// are left out, so that a world may grow.
type World struct {
	Format    int        `json:"format"`
	ID        []byte     `json:"id"` // bytes, since JSON would alter a string that is not UTF-8
	ChunkSize [3]float64 `json:"chunkSize"`
	AreaSize  AreaSize   `json:"areaSize"`
}

// DecodeWorld reads the body of the world's message.
func DecodeWorld(body []byte) (World, error) {
	// The version is read alone first, since a newer format may differ in all else.
	var head struct{ Format int }
	if err := json.Unmarshal(body, &head); err == nil && head.Format > Version {
		return World{}, fmt.Errorf("%w: it has format %d and this program reads up to %d; update the program", ErrNewerVersion, head.Format, Version)
	}
	var w World
	if err := json.Unmarshal(body, &w); err != nil || w.Format < 1 || !w.AreaSize.Valid() {
		return World{}, fmt.Errorf("%w: the message that describes the world is unreadable; restore a backup", streaming.ErrCorrupt)
	}
	return w, nil
}

// AreaSize is an area's extent in chunks along X, Y and Z. An axis of size 0 is not divided.
type AreaSize [3]int32

// Valid reports whether no axis is negative.
func (s AreaSize) Valid() bool { return min(s[0], s[1], s[2]) >= 0 }

// Of returns the area that holds chunk c.
func (s AreaSize) Of(c streaming.Coord) streaming.Coord {
	return streaming.Coord{X: floorDiv(c.X, s[0]), Y: floorDiv(c.Y, s[1]), Z: floorDiv(c.Z, s[2])}
}

func floorDiv(v, size int32) int32 {
	switch {
	case size == 0:
		return 0
	case v%size < 0:
		return v/size - 1
	}
	return v / size
}

// Box returns the chunks of area a.
func (s AreaSize) Box(a streaming.Coord) (b streaming.Box) {
	b.Min.X, b.Max.X = span(a.X, s[0])
	b.Min.Y, b.Max.Y = span(a.Y, s[1])
	b.Min.Z, b.Max.Z = span(a.Z, s[2])
	return b
}

func span(a, size int32) (first, last int32) {
	if size == 0 {
		return math.MinInt32, math.MaxInt32
	}
	start := int64(a) * int64(size)
	return int32(max(start, math.MinInt32)), int32(min(start+int64(size)-1, math.MaxInt32))
}
