package schema

import (
	"strings"
	"testing"
)

const pinned = `# A comment.
stat 0 a int
stat 1 b float
stat 2 c team
enum team 0 red
enum team 1 blue
`

// withLock loads stats given as "name:type ..." and team's values against a lock.
func withLock(t *testing.T, stats, values, lock string) string {
	t.Helper()
	body := "enums: [{name: team, values: [" + values + "]}]\nstats:\n"
	for s := range strings.FieldsSeq(stats) {
		body += "- {name: " + strings.Replace(s, ":", ", type: ", 1) + "}\n"
	}
	_, err := load(t, head+body, "s.lock", lock)
	return err
}

func TestLockAllowsAppending(t *testing.T) {
	for _, lock := range []string{pinned, "\uFEFF" + strings.ReplaceAll(pinned, "\n", "\r\n")} {
		if err := withLock(t, "a:int b:float c:team d:bool", "red, blue, green", lock); err != "" {
			t.Error(err)
		}
	}
}

func TestLockRefusesEveryOtherChangeByName(t *testing.T) {
	for _, c := range []struct{ stats, values, want string }{
		{"new:int a:int b:float c:team", "red, blue", `s.yaml:8:10: stat "a" moved from index 0 to 1, but s.lock pins it`},
		{"a:float b:float c:team", "red, blue", `stat "a" changed type from int to float`},
		{"a:int b:float", "red, blue", `s.lock:4:1: stat "c" was removed or renamed`},
		{"a:int bee:float c:team", "red, blue", `stat "b" was removed or renamed`},
		{"a:int b:float c:team", "red", `value "blue" of enum "team" was removed`},
		{"a:int b:float c:team", "red, green, blue", `value "blue" of enum "team" moved from index 1 to 2`},
		// A fault elsewhere is not also taken for a removal.
		{"a:int B:float c:team", "red, blue", `not snake_case`},
		{"a:int b:flaot c:team", "red, blue", `did you mean "float"`},
	} {
		wantOneError(t, withLock(t, c.stats, c.values, pinned), c.want)
	}
}

func TestSwappedStatsAreBothNamed(t *testing.T) {
	got := withLock(t, "b:float a:int c:team", "red, blue", pinned)
	if !strings.Contains(got, `"a" moved from index 0 to 1`) || !strings.Contains(got, `"b" moved from index 1 to 0`) {
		t.Error(got)
	}
}

func TestDeletingALockLineReleasesOnlyThatPin(t *testing.T) {
	lock := strings.Replace(pinned, "stat 1 b float\n", "", 1)
	if err := withLock(t, "a:int renamed:int c:team", "red, blue", lock); err != "" {
		t.Error(err)
	}
	wantOneError(t, withLock(t, "a:int c:team", "red, blue", lock), `stat "c" moved`)
}

func TestDamagedLockIsRefused(t *testing.T) {
	for _, line := range []string{"<<<<<<< HEAD", "stat x d int", "stat 3 d", "file"} {
		wantOneError(t, withLock(t, "a:int b:float c:team", "red, blue", pinned+line), "s.lock:7:1: ")
	}
}
