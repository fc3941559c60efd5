package debugmap

import (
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
	var first streaming.LoaderID
	for id := range t.Loaders() {
		if r, err := t.Region(id); err == nil && r.Center == view.Center && r.Load == view.Box {
			return id
		}
		if first == 0 {
			first = id
		}
	}
	return first
}

func (m *Snapshot) captureLoaders(t *streaming.Tracker) {
	m.Loaders = zeroed(m.Loaders, 0)
	m.LoaderCount, m.Previous, m.Next = 0, 0, 0
	shown := m.box()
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
			m.keepNearest(id, -1)
		case !r.Unload.Intersect(shown).Empty():
			m.keepNearest(id, m.distance(r.Center))
		}
	}
	if m.Previous == 0 {
		m.Previous = last
	}
	if m.Next == 0 {
		m.Next = first
	}
	for i := range m.Loaders {
		m.describe(t, &m.Loaders[i])
	}
}

// distance is squared. It cannot overflow for a loader whose region touches the map.
func (m *Snapshot) distance(c streaming.Coord) (sum int64) {
	for a, p := range ints(c) {
		d := p - int64(m.Center[a])
		sum += d * d
	}
	return sum
}

func (m *Snapshot) keepNearest(id streaming.LoaderID, distance int64) {
	i := len(m.Loaders)
	for i > 0 && m.Loaders[i-1].distance > distance {
		i--
	}
	if i < MaxLoaders {
		m.Loaders = slices.Insert(m.Loaders[:min(len(m.Loaders), MaxLoaders-1)], i, Loader{ID: id, distance: distance})
	}
}

func (m *Snapshot) describe(t *streaming.Tracker, out *Loader) {
	// Neither call fails: the ID was just listed.
	loader, _ := t.Loader(out.ID)
	region, _ := t.Region(out.ID)
	out.Load, out.Preload, out.Unload = m.rect(region.Load), m.rect(region.Preload), m.rect(region.Unload)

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
}

func (m *Snapshot) rect(b streaming.Box) Rect {
	depth := m.Axes[2]
	if layer := int64(m.Center[depth]); b.Empty() || layer < ints(b.Min)[depth] || layer > ints(b.Max)[depth] {
		return Rect{}
	}
	x0, y0 := m.cell(b.Min)
	x1, y1 := m.cell(b.Max)
	return Rect{X: x0, Y: min(y0, y1), W: x1 - x0 + 1, H: max(y0, y1) - min(y0, y1) + 1}
}
