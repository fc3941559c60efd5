package rank

import (
	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// Area is what one loader, hint or predicted point asks for, and where it looks from.
type Area struct {
	Center      space.Coord
	MaxDistance uint32
	// Each zone is within the next. A loader has three: its Near, Visible
	// and Preload chunks. A hint or a predicted point has only the first.
	Zones Zones
	// Class is that of the first zone.
	Class soa.Class
	// Soon stands in for the score of a predicted point.
	Soon float32
	Lens Lens
}

// Zones is the zones of an [Area].
type Zones [3]space.Zone

// NoZones asks for nothing.
var NoZones = Zones{space.NoZone, space.NoZone, space.NoZone}

// IsLoader reports whether the area is a loader's.
func (a *Area) IsLoader() bool { return a.Class == soa.ClassNear }

// ClassOf returns the class that a zone gives its chunks.
func (a *Area) ClassOf(zone int) soa.Class {
	if !a.IsLoader() {
		return a.Class
	}
	return [3]soa.Class{soa.ClassNear, soa.ClassVisible, soa.ClassPreload}[zone]
}

// ZoneOf returns the zone that gives its chunks a class, if there is one.
func (a *Area) ZoneOf(class soa.Class) (zone int, ok bool) {
	for zone := range a.Zones {
		if a.ClassOf(zone) == class {
			return zone, !a.Zones[zone].Box.Empty()
		}
	}
	return 0, false
}

// Inner returns what the zones before this one cover.
func (a *Area) Inner(zone int) *space.Zone {
	if zone == 0 {
		return &space.NoZone
	}
	return &a.Zones[zone-1]
}

// Outer returns the box around all that the area covers.
func (a *Area) Outer() space.Box {
	for zone := len(a.Zones) - 1; zone > 0; zone-- {
		if !a.Zones[zone].Box.Empty() {
			return a.Zones[zone].Box
		}
	}
	return a.Zones[0].Box
}
