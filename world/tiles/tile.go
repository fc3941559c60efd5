package tiles

import (
	"fmt"
	"image/color"
)

// Tile is what fills one square of the map. Save files hold these numbers, so
// they never change. A game may give its own meaning to those from 128 up.
type Tile uint8

// The tiles that a [World] generates. All but Empty are walls.
const (
	Empty Tile = iota
	Dirt
	Rock
	Gold
	Crystal
)

var kinds = [...]struct {
	name  string
	color color.RGBA
}{
	Empty:   {"empty", color.RGBA{0x14, 0x17, 0x1f, 0xff}},
	Dirt:    {"dirt", color.RGBA{0x85, 0x64, 0x48, 0xff}},
	Rock:    {"rock", color.RGBA{0x58, 0x5d, 0x6b, 0xff}},
	Gold:    {"gold", color.RGBA{0xe8, 0xb9, 0x3f, 0xff}},
	Crystal: {"crystal", color.RGBA{0x7d, 0xd3, 0xe8, 0xff}},
}

// Wall reports whether the tile blocks movement, as every tile but [Empty] does.
func (t Tile) Wall() bool { return t != Empty }

// Color returns the tile's colour on a map: grey for a tile this package does not define.
func (t Tile) Color() color.RGBA {
	if int(t) < len(kinds) {
		return kinds[t].color
	}
	return color.RGBA{0x99, 0x99, 0x99, 0xff}
}

// String returns the tile's name, such as "rock".
func (t Tile) String() string {
	if int(t) < len(kinds) {
		return kinds[t].name
	}
	return fmt.Sprintf("Tile(%d)", uint8(t))
}
