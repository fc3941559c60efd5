package demand

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/chunkstream/chunkstream/internal/property"
	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/rank"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

var flat = space.NewShape(space.Vec{X: 1, Z: 1})

func square(c space.Coord, radius int32) space.Zone {
	return space.Zone{Box: space.Box{Min: space.Coord{X: c.X - radius, Z: c.Z - radius}, Max: space.Coord{X: c.X + radius, Z: c.Z + radius}}}
}

type classed struct {
	pos   space.Coord
	class soa.Class
}

func TestPublishReportsWhatTheWantsCoverAndLeavesNoPageBehind(t *testing.T) {
	r := rand.New(rand.NewPCG(uint64(property.Seed(t)), 0))
	d, told := New(flat), map[classed]bool{}
	var wants []*Want
	for step := 0; step < 200 || len(wants) > 0; step++ {
		if step < 200 && len(wants) < 6 {
			wants = append(wants, d.Add([]soa.Class{soa.ClassNear, soa.ClassUrgent, soa.ClassHinted}[r.IntN(3)]))
		}
		if i := r.IntN(len(wants)); r.IntN(4) == 0 {
			d.Remove(wants[i])
			wants = slices.Delete(wants, i, i+1)
		} else {
			c := space.Coord{X: r.Int32N(13) - 6, Z: r.Int32N(13) - 6}
			zones := rank.Zones{square(c, 1), square(c, 2), square(c, 2+r.Int32N(3))}
			if !wants[i].IsLoader() {
				zones = rank.Zones{zones[2], space.NoZone, space.NoZone}
			}
			d.Set(wants[i], c, zones, 4, rank.View{})
		}
		d.Publish(func(page space.Key, wanted *[rank.Wanted]*space.Mask, _ bool) {
			maps.DeleteFunc(told, func(c classed, _ bool) bool { return flat.Key(c.pos) == page })
			for class, m := range wanted {
				if m == nil {
					continue
				}
				for bit := range m.All() {
					told[classed{flat.Coord(page, bit), soa.Class(class)}] = true
				}
			}
		})
		covered := map[classed]bool{}
		for _, w := range wants {
			for zone, z := range w.Zones {
				for c := range z.Box.All() {
					covered[classed{c, w.ClassOf(zone)}] = true
				}
			}
		}
		if !maps.Equal(told, covered) || d.Len() != len(wants) {
			t.Fatalf("step %d: told of %d chunks and %d wants, want %d and %d", step, len(told), d.Len(), len(covered), len(wants))
		}
	}
	if d.PageCount() != 0 {
		t.Errorf("%d pages are left", d.PageCount())
	}
}

func TestNearFindsExactlyTheWantsThatReachAPage(t *testing.T) {
	r := rand.New(rand.NewPCG(uint64(property.Seed(t)), 0))
	for _, middle := range []int32{0, math.MinInt32 + 300, math.MaxInt32 - 300} {
		d := New(flat)
		somewhere := func(spread int32) space.Coord {
			return space.Coord{X: middle + r.Int32N(2*spread+1) - spread, Z: middle + r.Int32N(2*spread+1) - spread}
		}
		for range 60 {
			w := d.Add(soa.ClassHinted)
			for range 2 { // the second is a move
				c := somewhere(200)
				d.Set(w, c, rank.Zones{square(c, []int32{0, 15, 16, 31, 32, 100}[r.IntN(6)]), space.NoZone, space.NoZone}, 0, rank.View{})
			}
		}
		for range 200 {
			box, found := flat.Box(flat.Key(somewhere(300))), map[*Want]int{}
			for w := range d.Near(box) {
				found[w]++
			}
			for w := range d.All() {
				if reaches := !w.Zones[0].Box.Intersect(box).Empty(); found[w] > 1 || reaches != (found[w] == 1) {
					t.Fatalf("%v was found %d times near %v", w.Zones[0], found[w], box)
				}
			}
		}
	}
}

func TestInRotationGoesOnWhereItStopped(t *testing.T) {
	d := New(flat)
	a, b, c := d.Add(soa.ClassNear), d.Add(soa.ClassNear), d.Add(soa.ClassNear)
	d.Add(soa.ClassHinted)
	for range d.InRotation(soa.ClassNear) {
		break
	}
	if got := slices.Collect(d.InRotation(soa.ClassPreload)); !slices.Equal(got, []*Want{b, c, a}) {
		t.Errorf("got %d wants, or in the wrong order", len(got))
	}
}
