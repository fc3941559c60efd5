package debugmap

import (
	"cmp"
	"math"
	"slices"

	"github.com/chunkstream/chunkstream/streaming"
)

// followed returns want if it exists, else a loader in the viewer's chunk, else the first.
func followed(t *streaming.Tracker, want streaming.LoaderID, view streaming.GridInfo) streaming.LoaderID {
	if want != 0 {
		if _, err := t.Region(want); err == nil {
			return want
		}
	}
	var first, beside streaming.LoaderID
	for id := range t.Loaders() {
		first = cmp.Or(first, id)
		if r, err := t.Region(id); err == nil && r.Center == view.Center {
			if r.Load == view.Box {
				return id
			}
			beside = cmp.Or(beside, id) // a pyramid's view is wider than its viewer's Radius
		}
	}
	return cmp.Or(beside, first)
}

// stepFrom returns the loader that lies so many places after another, going round the tracker's
// list, or zero if that is empty. The other may have left: its number still gives its place.
func stepFrom(t *streaming.Tracker, from streaming.LoaderID, steps int) streaming.LoaderID {
	var all []streaming.LoaderID
	for id := range t.Loaders() {
		all = append(all, id)
	}
	n := len(all)
	if n == 0 {
		return 0
	}
	// An ID's low half is its number, and the list is in the order of those.
	i, found := slices.BinarySearchFunc(all, from, func(a, b streaming.LoaderID) int { return cmp.Compare(uint32(a), uint32(b)) })
	if !found && steps > 0 {
		steps-- // i is already the next one
	}
	return all[(i+steps%n+n)%n]
}

func (m *MapSnapshot) captureLoaders(t *streaming.Tracker) {
	m.Loaders = zeroed(m.Loaders, 0)
	m.LoaderCount, m.Previous, m.Next = 0, 0, 0
	shown := m.box()
	var near nearest
	var first, last streaming.LoaderID
	for id := range t.Loaders() {
		m.LoaderCount++
		switch {
		case first == 0:
			first = id
		case id == m.Followed:
			m.Previous = last
		case last == m.Followed:
			m.Next = id
		}
		last = id

		r, err := t.Region(id)
		switch {
		case err != nil:
		case id == m.Followed:
			near.offer(id, -1)
		case meet(&r.Unload, &shown):
			near.offer(id, m.distance(r.Center))
		}
	}
	if m.Previous == 0 {
		m.Previous = last
	}
	if m.Next == 0 {
		m.Next = first
	}
	for _, l := range near.best[:near.count] {
		m.Loaders = append(m.Loaders, m.describe(t, l.id))
	}
}

// meet reports whether a box shares a chunk with one that is not empty. Most are told apart at the first axis.
func meet(a, b *streaming.Box) bool {
	return a.Max.X >= b.Min.X && a.Min.X <= b.Max.X && !a.Intersect(*b).Empty()
}

// distance is squared. It cannot overflow for a loader whose region touches the map.
func (m *MapSnapshot) distance(c streaming.Coord) (sum int64) {
	for a, p := range ints(c) {
		d := p - int64(m.Center[a])
		sum += d * d
	}
	return sum
}

// nearest keeps the MaxLoaders nearest of the loaders offered, in order.
type nearest struct {
	best  [MaxLoaders]candidate
	count int
}

type candidate struct {
	id       streaming.LoaderID
	distance int64
}

func (n *nearest) offer(id streaming.LoaderID, distance int64) {
	i := n.count
	for i > 0 && n.best[i-1].distance > distance {
		i--
	}
	if i < MaxLoaders {
		n.count = min(n.count+1, MaxLoaders)
		copy(n.best[i+1:n.count], n.best[i:])
		n.best[i] = candidate{id, distance}
	}
}

func (m *MapSnapshot) describe(t *streaming.Tracker, id streaming.LoaderID) MapLoader {
	// Neither call fails: the ID was just listed.
	loader, _ := t.Loader(id)
	region, _ := t.Region(id)
	out := MapLoader{ID: id, Load: m.rect(region.Load), Preload: m.rect(region.Preload), Unload: m.rect(region.Unload)}
	if loader.Round {
		out.Load = m.rounded(out.Load, region.Center, loader.Radius)
		out.Preload = m.rounded(out.Preload, region.Center, loader.PreloadRadius)
		out.Unload = m.rounded(out.Unload, region.Center, loader.UnloadRadius)
	}

	pos, size, forward := parts(loader.Pos), parts(t.Grid().ChunkSize), parts(loader.View.Forward.Unit())
	fromMiddle := func(a int) float64 {
		if size[a] == 0 {
			return 0
		}
		return pos[a]/size[a] - float64(m.Center[a]) - 0.5
	}
	across, down, sign := m.Axes[0], m.Axes[1], float64(m.rowSign())
	out.X = float64(m.Side)/2 + fromMiddle(across)
	out.Y = float64(m.Side)/2 + fromMiddle(down)*sign
	if n := math.Hypot(forward[across], forward[down]); n > 0 {
		out.Heading = [2]float64{forward[across] / n, forward[down] / n * sign}
	}
	return out
}

func (m *MapSnapshot) rect(b streaming.Box) MapRect {
	depth := m.Axes[2]
	if layer := int64(m.Center[depth]); b.Empty() || layer < ints(b.Min)[depth] || layer > ints(b.Max)[depth] {
		return MapRect{}
	}
	x0, y0 := m.cell(b.Min)
	x1, y1 := m.cell(b.Max)
	return MapRect{X: x0, Y: min(y0, y1), W: x1 - x0 + 1, H: max(y0, y1) - min(y0, y1) + 1}
}
