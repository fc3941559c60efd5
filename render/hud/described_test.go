package hud

import (
	"strings"
	"testing"

	"github.com/chunkstream/chunkstream/streaming"
)

// zoo has the methods that statsgen gives a game's stats.
type zoo [9]float64

func (z zoo) AppendStats(dst []float64) []float64 { return append(dst, z[:]...) }

func (zoo) DescribeStats() []streaming.StatInfo {
	return []streaming.StatInfo{
		{Index: 0, Name: "hidden", Type: "int", Aggregate: "latest"},
		{Index: 1, Name: "live_mobs", Type: "int", Unit: "mobs", Aggregate: "latest", Overlay: true},
		{Index: 2, Name: "think_time", Type: "float", Unit: "ms", Aggregate: "mean", Overlay: true},
		{Index: 3, Name: "longest_path", Type: "int", Aggregate: "max", Overlay: true},
		{Index: 4, Name: "hits", Type: "int", Aggregate: "sum", Overlay: true},
		{Index: 5, Name: "raining", Type: "bool", Aggregate: "latest", Overlay: true},
		{Index: 6, Name: "phase", Type: "phase", Aggregate: "latest", Overlay: true, Values: []string{"day", "blood_moon"}},
		{Index: 7, Name: "meshes", Type: "int", Unit: "bytes", Aggregate: "latest", Overlay: true},
		{Index: 8, Name: "packet", Type: "int", Unit: "bytes", Aggregate: "latest", Overlay: true},
	}
}

func TestAGamesStatsAppearAsTheirSchemaSaysOverTheLatestFrames(t *testing.T) {
	l, f := newTestLayout(t, 1)
	for i := range 100 {
		n := float64(i)
		f.Game = zoo{n, n, n, 100 - n, 2, 1, 1, 3 << 19, 900}
		l.panels(epoch, switches{}, f)
	}
	l.panels(epoch, switches{stats: true}, f)
	const want = `
Live mobs: 99
Think time: 70.48 ms
Longest path: 59
Hits: 120
Raining: yes
Phase: blood moon
Meshes: 1.5 MiB
Packet: 900 bytes
`
	if got := text(l.stats.content.([]line)); !strings.HasSuffix(got, want) || strings.Contains(got, "Hidden") {
		t.Errorf("got\n%s", got)
	}
	f.Game = nil
	l.panels(epoch.Add(statsInterval), switches{stats: true}, f)
	if got := text(l.stats.content.([]line)); strings.Contains(got, "mobs") {
		t.Errorf("the game's stats stayed:\n%s", got)
	}
}

func TestTheEnginesStatsAreFollowedThroughTheirDescriptions(t *testing.T) {
	l, f := newTestLayout(t, 1)
	// Stands in for "overlay: true" on a stat of the engine's schema.
	l.panels(epoch, switches{}, f)
	l.engine.stats = append(l.engine.stats, overlayStat{StatInfo: f.Stats.DescribeStats()[streaming.StatInFlightChunks]})
	f.Stats.InFlightChunks = 7
	l.panels(epoch, switches{stats: true}, f)
	if got := text(l.stats.content.([]line)); !strings.Contains(got, "\nIn flight chunks: 7\n") {
		t.Errorf("got\n%s", got)
	}
}
