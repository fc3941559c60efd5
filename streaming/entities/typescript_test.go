package entities_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// step is an update, and what testdata/apply.mjs must make of it.
type step struct {
	Client int
	Data   []byte
	Rows   map[uint64]string // what the client then has
	Words  string            // or what the error says
}

func TestTypeScriptAppliesTheUpdatesThatGoWrites(t *testing.T) {
	t.Parallel()
	tsc, err := exec.LookPath(filepath.Join("..", "..", "web", "node_modules", ".bin", "tsc"))
	if err != nil && os.Getenv("CI") == "" {
		t.Skipf("run npm ci in web: %v", err)
	}
	must(t, err)

	first, second := twoUpdates(t)
	steps := []step{{Data: second, Words: "does not follow"}, {Data: first}}
	for _, bad := range badUpdates(t, first, second) {
		steps = append(steps, step{Data: bad.Data, Words: bad.Words})
	}
	steps = append(steps, step{Data: second})
	steps = append(steps, updateFixture(t)...)

	clients := map[*player]int{}
	m := newModel(t, 7, false)
	m.sent = func(to *player, update []byte, want map[uint64]string) {
		if clients[to] == 0 {
			clients[to] = len(clients) + 1
		}
		steps = append(steps, step{Client: clients[to], Data: update, Rows: want})
	}
	m.play(1500, moves)
	m.finish()

	dir := t.TempDir()
	data, err := json.Marshal(steps)
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "steps.json"), data, 0o666))
	must(t, os.WriteFile(filepath.Join(dir, "package.json"), []byte(`{"type": "module"}`), 0o666))
	for _, command := range [][]string{
		{tsc, "--strict", "--target", "es2020", "--lib", "es2020", "--module", "es2020", "--outDir", dir, filepath.Join("internal", "zoo", "zoo.ts")},
		{"node", filepath.Join("testdata", "apply.mjs"), dir},
	} {
		if out, err := exec.CommandContext(t.Context(), command[0], command[1:]...).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", command[0], err, out)
		}
	}
}
