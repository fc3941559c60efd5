package debugmap

import (
	"image/color"

	"github.com/chunkstream/chunkstream/streaming"
)

// Mark is how the map draws a chunk. It is signed so that a slice of marks
// becomes a JSON array and not base64.
type Mark int8

// The marks, in the order of MAP_MARKS in web/map-snapshot.ts.
const (
	None      Mark = iota // neither wanted nor kept
	Queued                // waiting for its turn or a slot
	Loading               // its load has started
	Loaded                // resident, and within some Radius
	Preloaded             // resident ahead of need: preloaded, predicted or hinted
	Unloading             // trailing: active, but outside every PreloadRadius
	Cached                // in memory and not wanted
	Failed                // its last load failed
	MarkCount             // the number of marks
)

var looks = [MarkCount]struct {
	name  string
	color color.RGBA
}{
	None:      {"none", color.RGBA{0x16, 0x1b, 0x22, 0xff}},
	Queued:    {"queued", color.RGBA{0x1f, 0x42, 0x7d, 0xff}},
	Loading:   {"loading", color.RGBA{0x4c, 0x9a, 0xff, 0xff}},
	Loaded:    {"loaded", color.RGBA{0x3f, 0xb9, 0x50, 0xff}},
	Preloaded: {"preloaded", color.RGBA{0x23, 0x6e, 0x38, 0xff}},
	Unloading: {"unloading", color.RGBA{0xd1, 0x45, 0x41, 0xff}},
	Cached:    {"cached", color.RGBA{0x3d, 0x44, 0x4d, 0xff}},
	Failed:    {"failed", color.RGBA{0xe8, 0x5a, 0xe0, 0xff}},
}

// String returns the mark's name in the legend.
func (m Mark) String() string { return looks[m].name }

// Color returns the colour of the mark's square.
func (m Mark) Color() color.RGBA { return looks[m].color }

func markOf(c streaming.ChunkInfo) Mark {
	switch {
	case c.Residency == streaming.Failed:
		return Failed
	case c.Class == streaming.ClassTrailing:
		return Unloading
	case c.Residency == streaming.InFlight:
		return Loading
	case c.Class == streaming.ClassCached || c.Class == streaming.ClassUnwanted:
		if c.Residency == streaming.Absent {
			return None
		}
		return Cached
	case c.Residency != streaming.Resident:
		return Queued
	case c.Class == streaming.ClassNear || c.Class == streaming.ClassVisible:
		return Loaded
	}
	return Preloaded
}
