package gen

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// output.txt is what the program printed on the first release.
func TestTheFirstReleasesStarterStillServesItsUsers(t *testing.T) {
	t.Parallel()
	dir := newModule(t, "first")
	copyDir(t, "testdata/first", dir)
	path := filepath.Join(dir, "schema.yaml")
	mustGenerate(t, path, readFile(t, path))
	wantOnlyLayoutsAdded(t, "testdata/first", dir)
	if got, want := command(t, dir, "go", "run", "."), readFile(t, "testdata/first/output.txt"); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
	tsc(t, dir, "es2015")
}

func wantOnlyLayoutsAdded(t *testing.T, released, dir string) {
	t.Helper()
	got := readFile(t, filepath.Join(dir, "schema.lock"))
	layouts := regexp.MustCompile(`# Each layout.*\ntable units .*\n\n`).FindString(got)
	if layouts == "" || strings.Replace(got, layouts, "", 1) != readFile(t, released+"/schema.lock") {
		t.Errorf("the lock became:\n%s", got)
	}
}

// testdata/second is the second release's starter, with what that release generated from it.
func TestSnapshotsPassBetweenTheSecondReleasesCodeAndTodays(t *testing.T) {
	t.Parallel()
	dir := newModule(t, "second")
	copyDir(t, "testdata/second", dir)
	path, game := filepath.Join(dir, "schema.yaml"), filepath.Join(dir, "game")
	copyDir(t, game, filepath.Join(dir, "released"))
	starter := readFile(t, path)
	changed := strings.Replace(starter, "      - { name: health,", "      - { name: armor, type: uint8, default: 3 }\n      - { name: health,", 1)

	if err := generate(t, path, changed); !strings.Contains(fmt.Sprint(err), `schema.yaml:45:11: table "units" has changed, and schema.lock does not yet record`) {
		t.Errorf("a change in the first run gave %v", err)
	}
	mustGenerate(t, path, starter)
	wantOnlyLayoutsAdded(t, "testdata/second", dir)
	mustGenerate(t, path, changed)
	copyDir(t, game, filepath.Join(dir, "changed"))
	writeFile(t, filepath.Join(dir, "schema.lock"), readFile(t, "testdata/second/schema.lock"))
	mustGenerate(t, path, starter)

	want := `<nil>
<nil>
[{"handle":"4294967296","id":7,"pos":[0,0,0],"health":99,"team":"blue","target":"4294967296"}]
<nil> [3] [100]
true units: the snapshot is of another table, or of a later schema`
	if got := command(t, dir, "go", "run", "."); !strings.HasPrefix(got, want) {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestNewMethodsAndImportsGiveWayToWhatAPackageAlreadyHas(t *testing.T) {
	t.Parallel()
	dir := newModule(t, "own")
	writeFile(t, filepath.Join(dir, "main.go"), `package main

import (
	encoding "encoding/json"
	"os"
)

var json, bytes, strconv, fmt, errors, binary, bits, math int

func min(a, b int) int { return a }

func (u *Units) Clone() string                    { return "mine" }
func (u *Units) MarshalJSON() ([]byte, error)     { return []byte("1"), nil }
func (Units) MarshalBinary() ([]byte, error)      { return nil, nil }
func (UnitsHandle) MarshalText() ([]byte, error)  { return []byte("h"), nil }
func (b *HitBatch) MarshalJSON() ([]byte, error)  { return []byte("2"), nil }
func (s *Bags[T]) RemoveFunc()                    {}
func (s *Bags[T]) CopyRow()                       {}

func main() {
	var odd Odd
	row := odd.Add()
	odd.Clone()[row], odd.UTF8()[row] = 3, 4
	encoding.NewEncoder(os.Stdout).Encode([]any{new(Units).Clone(), new(Units), UnitsHandle(1), new(HitBatch), odd, FrameStats{AppendStats: 5}})
}
`)
	mustGenerate(t, filepath.Join(dir, "s.yaml"), `version: 1
output: {tables: &g {dir: ., package: main}, events: *g, stats: *g, typescript: s.ts}
events: [{name: hit}, {name: stat_description}, {name: plain_snapshot}, {name: uint8_array}, {name: error}, {name: string}]
tables:
- {name: units, columns: &c [{name: x, type: float32}, {name: name, type: string}]}
- {name: bags, payload: true, columns: *c}
- {name: plain, columns: *c}
- {name: page_mask, columns: [{name: copy_row, type: int}, {name: apply_update, type: int}, {name: shadow, type: int}]}
- name: odd
  columns: [{name: clone, type: int}, {name: sort_func, type: int}, {name: marshal_binary, type: int}, {name: utf8, type: int}, {name: utf_8, type: int}]
stats: [{name: append_stats, type: int}, {name: info, type: int}]`)
	want := `["mine",1,"h",2,[{"handle":"4294967296","clone":3,"sortFunc":0,"marshalBinary":0,"utf8":4,"utf_8":0}],{"appendStats":5,"info":0}]`
	if got := strings.TrimSpace(command(t, dir, "go", "run", ".")); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	tsc(t, dir, "es2020")
}
