package gen

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"os"
	"path/filepath"
	"testing"

	"github.com/chunkstream/chunkstream/gen/internal/fixture"
)

func asJSON(t *testing.T, v any) string {
	t.Helper()
	data, err := json.Marshal(v)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestTypeScriptReadsWhatGoWrites(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "fixture.ts"), readFile(t, "internal/fixture/fixture.ts"))
	hit := fixture.Hit{
		Allies: []fixture.Team{fixture.TeamDarkBlue}, At: image.Pt(1, 2), Path: [][2]float32{{1, 2}},
		Blob: []byte{1}, Victim: 1 << 63, Tiles: []fixture.Tile{1, 2}, Cause: errors.New("lava"),
	}
	writeFile(t, filepath.Join(dir, "events.ts"), fmt.Sprintf(`import type { Hit, Ping, Report, StatDescription } from "./fixture.js";
export const hits: Hit[] = [%s, %s];
export const ping: Ping = %s;
export const report: Report = %s;
report.size = [report.size[1], report.hits.length];
export const described: StatDescription[] = %s;
// @ts-expect-error: not a team
export const wrong: Hit["team"] = "green";
`, asJSON(t, hit), asJSON(t, fixture.Hit{}), asJSON(t, fixture.Ping{}),
		asJSON(t, fixture.Report{Hits: []fixture.Hit{hit}, Tiles: hit.Tiles}), asJSON(t, fixture.FrameStats{}.DescribeStats())))
	tsc(t, dir, "es2020")

	stats := fixture.FrameStats{FrameTimeMs: 1.5, Units: -7, Paused: true, Leader: fixture.TeamDarkBlue}
	writeFile(t, filepath.Join(dir, "main.js"), fmt.Sprintf(`import assert from "node:assert/strict";
import { checkStatsLayout, decodeFrameStats, STATS } from "./fixture.js";
const frame = %s, stats = %s, layout = %s;
assert.deepEqual(STATS, %s);
assert.deepEqual(decodeFrameStats(new Float32Array(frame)), stats);
assert.deepEqual(decodeFrameStats([...frame, 9]), stats);
assert.deepEqual(decodeFrameStats([1.5]), { frameTimeMs: 1.5, units: 0, paused: false, leader: "red", kills: 0, damage: 0 });
assert.equal(decodeFrameStats([0, 0, 0, 3]).leader, "red");
for (const same of [layout, layout.slice(0, 2), [...layout, 1]]) assert.equal(checkStatsLayout(same), undefined);
assert.match(checkStatsLayout([layout[0], 1, 2]), /index 1: this front end expects units \(int\)/);
`, asJSON(t, stats.Pack(nil)), asJSON(t, stats), asJSON(t, fixture.StatsLayout()), asJSON(t, stats.DescribeStats())))
	command(t, dir, "node", "main.js")
}

func TestDescriptionsStayTextInTypeScript(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	script := `import assert from "node:assert/strict";` + "\n"
	for i, text := range awkwardTexts {
		mustGenerate(t, filepath.Join(dir, fmt.Sprint(i), "s.yaml"), described(text))
		script += fmt.Sprintf(`import * as m%d from "./%[1]d/a.js";
assert.deepEqual([m%[1]d.STATS[0].description, m%[1]d.STATS[0].unit], [%[2]s, %[2]s]);
`, i, asJSON(t, text))
	}
	tsc(t, dir, "es2020") // an injected constant would be unused, and a directive unmet
	writeFile(t, filepath.Join(dir, "main.js"), script)
	command(t, dir, "node", "main.js")
}

func TestTypeScriptPassesBiomeWithItsDefaults(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "fixture.ts"), readFile(t, "internal/fixture/fixture.ts"))
	command(t, dir, nodeTool(t, "biome"), "check", "--error-on-warnings", "fixture.ts")
}

// Front ends that are already built hold these numbers.
func TestLayoutHashesNeverChange(t *testing.T) {
	if got, want := fmt.Sprintf("%08x", fixture.StatsLayout()[:4]), "[826c77eb 35a35eb5 e36f4917 52a56101]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// The script holds the snapshots that Go wrote to the JSON that Go writes for the same tables.
func TestTypeScriptReadsTheSnapshotsThatGoWrites(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for name, table := range map[string]interface {
		encoding.BinaryMarshaler
		encoding.BinaryUnmarshaler
	}{"mobs": new(fixture.Mobs), "sites": new(fixture.Sites), "shapes": new(fixture.Shapes), "bodies": new(fixture.Bodies)} {
		if stored, err := os.ReadFile("internal/fixture/testdata/" + name + ".v1.bin"); name != "bodies" { // which stays empty
			if err := errors.Join(err, table.UnmarshalBinary(stored)); err != nil {
				t.Fatal(err)
			}
		}
		data, err := table.MarshalBinary()
		if err != nil {
			t.Fatal(err)
		}
		writeFile(t, filepath.Join(dir, name+".bin"), string(data))
		writeFile(t, filepath.Join(dir, name+".json"), asJSON(t, table))
	}
	copyDir(t, "internal/fixture/testdata", filepath.Join(dir, "stored"))
	writeFile(t, filepath.Join(dir, "fixture.ts"), readFile(t, "internal/fixture/fixture.ts"))
	writeFile(t, filepath.Join(dir, "main.js"), readFile(t, "testdata/snapshots.js"))
	tsc(t, dir, "es2020")
	command(t, dir, "node", "main.js")
}
