package entities_test

import (
	"bytes"
	"encoding/binary"
	"maps"
	"runtime"
	"slices"
	"testing"

	"github.com/chunkstream/chunkstream/streaming/entities"
	"github.com/chunkstream/chunkstream/streaming/entities/internal/zoo"
)

// header is the size of an update with no entries, while the usual columns are among the first seven.
const header = 18

func TestAnUpdateHoldsOnlyWhatChangedAndNothingPrivate(t *testing.T) {
	g := newGame(t, entities.Config{})
	v := g.viewer(g.join(0, 0, 1))
	mob := g.spawn(0, 0)
	g.spawn(0, 0)
	g.rows.Anger()[0], g.rows.Memory()[0] = 5, [][]int8{{'s', 'e', 'c', 'r', 'e', 't'}}
	var client zoo.Beasts
	size := func() int {
		g.tick()
		update := v.AppendUpdate(nil)
		if len(update) > 0 {
			must(t, client.ApplyUpdate(update))
		}
		if bytes.Contains(update, []byte("secret")) || slices.Max(client.Anger()) != 0 {
			t.Fatal("a private column was sent")
		}
		return len(update)
	}
	size()
	handle := client.Handle(0)
	for _, step := range []struct {
		what   string
		change func()
		want   int
	}{
		{"nothing", func() {}, 0},
		{"a private column", func() { g.rows.Anger()[0]++ }, 0},
		{"a ref", func() { g.rows.Prey()[0] = g.rows.Handle(1) }, 0},
		{"health", func() { g.rows.Health()[0]-- }, header + 1 + 2},
		{"a step", func() { g.rows.Pos()[0][0]++ }, header + 1 + 24},
		{"a step over a border", func() { g.place(mob, 1, 0) }, header + 1 + 24},
		{"the order of rows", func() { g.rows.SortFunc(func(a, b int) int { return b - a }) }, 0},
		{"ten steps that it missed", func() {
			for range 10 {
				g.rows.Pos()[g.row(mob)][0] -= 3
				g.tick()
			}
		}, header + 1 + 24},
		{"a life that it missed", func() {
			brief := g.spawn(0, 0)
			g.tick()
			g.rows.Remove(g.row(brief))
		}, 0},
	} {
		step.change()
		if got := size(); got != step.want {
			t.Errorf("%s: %d bytes, want %d", step.what, got, step.want)
		}
	}
	if _, ok := client.Row(handle); !ok {
		t.Error("the client's row was replaced")
	}
}

func TestAChunksChangesAreEncodedOnceForAllWhoShareIt(t *testing.T) {
	g := newGame(t, entities.Config{})
	var viewers []*entities.Viewer
	for i := range 20 {
		viewers = append(viewers, g.viewer(g.join(i%2, 0, 2)))
	}
	g.spawn(0, 0)
	g.spawn(1, 1)
	for tick := range 7 {
		g.rows.Pos()[0][1]++
		g.rows.Pos()[1][1]++
		g.tick()
		before, paces := g.NewsBuilt(), 1
		for i, v := range viewers {
			if i%2 == 0 || tick%3 == 0 {
				v.AppendUpdate(nil)
			}
		}
		if tick%3 == 0 {
			paces = 2
		}
		if got := g.NewsBuilt() - before; tick > 0 && got != 2*paces {
			t.Fatalf("tick %d: two chunks were encoded %d times for viewers of %d paces", tick, got, paces)
		}
	}
}

func TestAViewerThatIsNeverReadHoldsNoMoreThanItsView(t *testing.T) {
	g := newGame(t, entities.Config{})
	loader := g.join(0, 0, 2)
	g.viewer(loader).AppendUpdate(nil)
	for x := range 500 {
		must(t, g.tracker.Move(loader, vec(middle(x, 0))))
		g.tick()
	}
	if n := g.Held(); n != 25+1 {
		t.Fatalf("%d things are held", n)
	}
}

func TestASteadyTickAndItsUpdatesDoNotAllocate(t *testing.T) {
	if testing.Short() {
		t.Skip("the short tests also run with the race detector, whose builds allocate")
	}
	g := newGame(t, entities.Config{})
	v := g.viewer(g.join(0, 0, 2))
	for i := range 100 {
		g.spawn(i%3, 0)
	}
	var update []byte
	step := func() {
		for row := range 20 {
			g.rows.Pos()[row][1]++
		}
		g.tick()
		update = v.AppendUpdate(update[:0])
	}
	step()
	step()
	if n := testing.AllocsPerRun(20, step); n != 0 || len(update) != header+20*25 {
		t.Fatalf("%v allocations, for %d bytes", n, len(update))
	}
}

// twoUpdates returns a viewer's first update, and a second with an entry of each kind.
func twoUpdates(t testing.TB) (first, second []byte) {
	g := newGame(t, entities.Config{})
	v := g.viewer(g.join(0, 0, 1))
	v.SetNumber(0)
	for range 4 {
		g.spawn(0, 0)
	}
	g.tick()
	first = v.AppendUpdate(nil)
	b := g.rows
	b.Pos()[0][0]++
	b.Pos()[1][0]++
	b.Name()[2], b.Path()[2], b.Tags()[2], b.Age()[2] = "Åke", [][2]float32{{1, 2}}, [2][]string{{"a"}, {"b", ""}}, -1
	b.Remove(3)
	calf := g.row(g.spawn(1, 0))
	b.Name()[calf] = "calf"
	g.tick()
	return first, v.AppendUpdate(nil)
}

// withEntries returns an update with the header of another, up to its usual columns.
func withEntries(update []byte, entries ...byte) []byte {
	out := append(slices.Clone(update[:17]), entries...)
	binary.LittleEndian.PutUint32(out[8:], uint32(len(out)))
	return out
}

func with(update []byte, at int, b byte) []byte {
	update = slices.Clone(update)
	update[at] = b
	return update
}

type badUpdate struct {
	Data  []byte
	Words string
}

// badUpdates are refused by a client that has applied first, which holds slots 0 to 3 and IDs 1 to 4.
func badUpdates(t testing.TB, first, second []byte) []badUpdate {
	row := first[header+1+8 : header+(len(first)-header)/4] // the columns of an addition
	addition := func(slot, id byte) []byte { return slices.Concat([]byte{slot<<2 | 2, id, 0, 0, 0, 0, 0, 0, 0}, row) }
	entries := func(parts ...[]byte) []byte {
		return withEntries(second, append([]byte{1}, slices.Concat(parts...)...)...)
	}
	snapshot, err := new(zoo.Beasts).MarshalBinary()
	must(t, err)
	huge := []byte{0xff, 0xff, 0xff, 0xff, 0x07}
	bad := []badUpdate{
		{nil, "not an update"},
		{snapshot, "not an update"},
		{[]byte("HTTP/1.1 400 Bad Request\r\n\r\n"), "not an update"},
		{with(second, 3, 2), "format 2"},
		{with(second, 4, second[4]+1), "another table"},
		{with(second, 12, 1), "does not follow"}, // repeated
		{with(second, 12, 3), "does not follow"}, // one was lost
		{with(second, 16, 2), "malformed"},
		{slices.Concat(second, second), "should have"},
		{withEntries(second, 0x80, 0x08), "malformed"},                      // a column that the table lacks
		{entries([]byte{9<<2 | 3}), "malformed"},                            // an unknown slot
		{entries([]byte{3, 3}), "malformed"},                                // removed twice
		{entries([]byte{3, 1, 2, 0, 0}), "malformed"},                       // changed after its removal
		{entries(addition(0, 9)), "malformed"},                              // the slot is in use
		{entries(addition(9, 1)), "malformed"},                              // the ID is
		{entries(addition(8, 9), addition(9, 9)), "malformed"},              // the ID twice
		{entries(addition(9, 0)), "malformed"},                              // no ID
		{entries([]byte{1, 4}, huge), "malformed"},                          // a string of 2 GB
		{entries([]byte{1, 0x80, 0x01}, huge), "malformed"},                 // a slice of 16 GB
		{entries(bytes.Repeat([]byte{0x80}, 11), []byte{0}), "malformed"},   // an endless number
		{entries([]byte{0x83, 0x80, 0x80, 0x80, 0x10}), "malformed"},        // a slot that is 0 in 32 bits
		{withEntries(second, second[17:len(second)-1]...), "malformed"},     // cut, with its length mended
		{with(withEntries(first, first[17:len(first)-1]...), 16, 1), "mal"}, // a first update must not clear the table either
	}
	for n := 3; n < len(second); n++ {
		bad = append(bad, badUpdate{second[:n], "beasts: the update "})
	}
	return bad
}

func snapshotOf(t testing.TB, b *zoo.Beasts) []byte {
	data, err := b.MarshalBinary()
	must(t, err)
	return data
}

func TestACutForeignOrMalformedUpdateIsRefusedAndLeavesTheTableAsItWas(t *testing.T) {
	first, second := twoUpdates(t)
	var client zoo.Beasts
	wantError(t, client.ApplyUpdate(second), nil, "does not follow")
	wantError(t, new(zoo.Statues).ApplyUpdate(first), nil, "another table")
	must(t, client.ApplyUpdate(first))
	before := snapshotOf(t, &client)
	for i, bad := range badUpdates(t, first, second) {
		err := client.ApplyUpdate(bad.Data)
		if err == nil || !bytes.Equal(snapshotOf(t, &client), before) {
			t.Fatalf("update %d: %v, and the table is now %v", i, err, textsOf(&client, sentText))
		}
		wantError(t, err, nil, bad.Words)
	}
	must(t, client.ApplyUpdate(second))
}

func TestAClientRefusesTheUpdatesOfAnotherViewer(t *testing.T) {
	g := newGame(t, entities.Config{})
	loader := g.join(0, 0, 0)
	mine, other := g.viewer(loader), g.viewer(loader)
	var client zoo.Beasts
	must(t, client.ApplyUpdate(mine.AppendUpdate(nil)))
	other.AppendUpdate(nil)
	g.spawn(0, 0)
	g.tick()
	wantError(t, client.ApplyUpdate(other.AppendUpdate(nil)), nil, "does not follow")
}

func TestAClientMayCloneSortAndThinItsTable(t *testing.T) {
	first, second := twoUpdates(t)
	var client zoo.Beasts
	must(t, client.ApplyUpdate(first))
	clone := client.Clone()
	must(t, client.ApplyUpdate(second))
	want := textsOf(&client, sentText)

	clone.SortFunc(func(a, b int) int { return b - a })
	for _, id := range []uint64{3, 4} { // the update changes one, and removes the other
		row, _ := clone.ByID(id)
		clone.Remove(row)
		delete(want, id)
	}
	must(t, clone.ApplyUpdate(second))
	if got := textsOf(clone, sentText); !maps.Equal(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func FuzzApplyUpdate(f *testing.F) {
	first, second := twoUpdates(f)
	f.Add(first[17:], true)
	f.Add(second[17:], false)
	for _, bad := range badUpdates(f, first, second) {
		if bad.Words == "malformed" {
			f.Add(bad.Data[17:], false)
		}
	}
	f.Fuzz(func(t *testing.T, entries []byte, isFirst bool) {
		var client zoo.Beasts
		must(t, client.ApplyUpdate(first))
		before := snapshotOf(t, &client)
		if client.ApplyUpdate(entries) == nil {
			return // it was a whole update
		}
		update := withEntries(second, entries...)
		if isFirst {
			update[16] = 1
		}
		var start, end runtime.MemStats
		runtime.ReadMemStats(&start)
		err := client.ApplyUpdate(update)
		runtime.ReadMemStats(&end)
		if used := end.TotalAlloc - start.TotalAlloc; used > uint64(1<<18+64*len(update)) {
			t.Fatalf("%d bytes took %d, with %v", len(update), used, err)
		}
		if err == nil {
			must(t, new(zoo.Beasts).UnmarshalBinary(snapshotOf(t, &client)))
			return
		}
		if !bytes.Equal(snapshotOf(t, &client), before) {
			t.Fatalf("the table changed, with %v", err)
		}
		must(t, client.ApplyUpdate(second))
	})
}
