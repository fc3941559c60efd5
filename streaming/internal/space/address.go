package space

import "fmt"

// Address names a chunk of any level of detail. A streamer has only level 0.
type Address struct {
	Level uint8
	Pos   Coord
}

// String formats the address as "(2, 0, -1)", or above level 0 as "(2, 0, -1) of level 3".
func (a Address) String() string {
	if a.Level == 0 {
		return a.Pos.String()
	}
	return fmt.Sprintf("%v of level %d", a.Pos, a.Level)
}
