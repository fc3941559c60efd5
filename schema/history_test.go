package schema

import (
	"strings"
	"testing"
)

// lockAfter returns the layouts that statsgen records for some lists of tables in turn, or the first error.
func lockAfter(t *testing.T, versions ...string) (lock, err string) {
	t.Helper()
	for _, tables := range versions {
		s, err := load(t, head+"tables: ["+tables+"]\n", "s.lock", lock)
		if err != "" {
			return lock, err
		}
		lock = ""
		layouts := s.RemovedLayouts
		for _, table := range s.Tables {
			layouts = append(append(layouts, table.Earlier...), table.Layout())
		}
		for _, l := range layouts {
			lock += l.String() + "\n"
		}
	}
	return lock, ""
}

// tableOf spells a table from "NAME[<WAS] COLUMN[<WAS]:TYPE[:key]...".
func tableOf(text string) string {
	fields := strings.Fields(strings.ReplaceAll(text, "<", ",was:"))
	var columns []string
	for _, f := range fields[1:] {
		f, key := strings.CutSuffix(f, ":key")
		i := strings.LastIndex(f, ":")
		columns = append(columns, "{name:"+f[:i]+",type:'"+f[i+1:]+"'"+map[bool]string{true: ",key:true"}[key]+"}")
	}
	return strings.ReplaceAll("{name:"+fields[0]+",columns:["+strings.Join(columns, ",")+"]}", ":", ": ")
}

// versionsOf spells a history whose versions are separated by | and whose tables by +.
func versionsOf(text string) (versions []string) {
	for version := range strings.SplitSeq(text, "|") {
		var tables []string
		for table := range strings.SplitSeq(version, "+") {
			tables = append(tables, tableOf(table))
		}
		versions = append(versions, strings.Join(tables, ", "))
	}
	return versions
}

func TestAChangeThatCouldLoseOrMisreadOldValuesIsRefusedWithTheWayOut(t *testing.T) {
	for _, c := range []struct{ history, want string }{
		{"a x:int32 | a x:int16", `s.yaml:5:36: column "x" had type int32, and int16 cannot hold every old value; keep the type, and add a column of another name; or, to give up its old snapshots, delete the lines of table "a" from s.lock`},
		{"a x:int8 | a x:uint64", `had type int8`},
		{"a x:int32 | a x:float32", `had type int32`},
		{"a x:int64 | a x:int", `had type int64`},
		{"a x:[2]int8 | a x:[]int8", `had type [2]int8`},
		{"a k:bool x:int32 | a k:bool | a k:bool x:string", `had type int32`},
		{"a x:int32 | a y<x:int8", `column "y" had type int32`},
		{"a x:int | a x:int:key", `was not a key`},
		{"a hp:int8 | a health:int8", `column "health" is new, and "hp", of type int8, is gone; if it is renamed, write was: hp, and if not, generate once with the removal alone, then add "health"`},
		{"a hp:int8 | a health:float32", `write was: hp`},
		{"a anger:int8 | a rage<angr:int8", `unknown earlier column "angr"; did you mean "anger"?`},
		{"a x:int y:int | a x<y:int y<x:int z:int", `another column has that name`},
		{"a x:int | a x<x:int", `not its present one`},
		{"a x:int | a y<x:int z<x:int", `another column already was "x"`},
		{"a x:int y:int | a y<x:int", `old values of "y" would be lost`},
		{"a x:int | a y<x:int | a y:int x:int | a x:int", `could not be told from one of the layout on line 1 of s.lock`},
		{"a x:int | b x:int", `table "b" is new, and has the columns of table "a", which is gone; if it is renamed, write was: a`},
		{"a x:int + b y:int | b<a x:int", `s.lock has layouts of both`},
		{"a x:int + b y:ref(a) | a x:int + b y:ref(b)", `referred to table "a"`},
	} {
		_, err := lockAfter(t, versionsOf(c.history)...)
		first, _, _ := strings.Cut(err, "\n")
		wantOneError(t, first, c.want)
	}
	for change, want := range map[string]string{"layout: stable": "between packed and stable", "layout: paged": "had snapshots", "payload: true": "had snapshots"} {
		table := tableOf("a x:int")
		_, err := lockAfter(t, table, strings.Replace(table, "{", "{"+change+", ", 1))
		wantOneError(t, err, want)
	}
}

func TestTheLockFollowsEachNameThroughItsHistory(t *testing.T) {
	for _, c := range []struct{ history, first string }{
		{"a x:int | a y<x:int | a y:int | a z<y:int | a z<y:int", "a packed x>z:int"},
		{"a x:int | a y<x:int | a y:int x:bool", "a packed x>y:int"},
		{"a x:int | a y<x:int | a x<y:int", "a packed y>x:int"},
		{"a x:int y:bool | a x:int | a y<x:int", "a packed x>y:int y>:bool"},
		{"a x:int y:int | a x:int | a x:int z:int", "a packed x:int y:int"},
		{"a x:[]ref(a) | b<a x:[]ref(b) | c<b x:[]ref(c)", "a>c packed x:[]ref(a>c)"},
		{"a x:int | b y:bool | a x:int z:int", "b packed y:bool"},
	} {
		lock, err := lockAfter(t, versionsOf(c.history)...)
		if err != "" {
			t.Errorf("%s: %s", c.history, err)
			continue
		}
		first, _, _ := strings.Cut(lock, "\n")
		if f := strings.Fields(first); f[1]+" "+strings.Join(f[3:], " ") != c.first {
			t.Errorf("%s gives\n%s", c.history, lock)
		}
	}
}

func TestDeletingATablesLinesPermitsAnyChangeToThatTableAlone(t *testing.T) {
	lock, _ := lockAfter(t, versionsOf("a x:int + b x:int")...)
	_, lock, _ = strings.Cut(lock, "\n")
	_, err := load(t, head+"tables: ["+versionsOf("a y<z:bool + b x:bool")[0]+"]", "s.lock", lock)
	wantOneError(t, err, `delete the lines of table "b"`)
}

func TestLayoutsFromTwoMergedBranchesAreAllKept(t *testing.T) {
	ours, _ := lockAfter(t, versionsOf("a x:int | a x:int y:int")...)
	theirs, _ := lockAfter(t, versionsOf("a x:int | a x:int z:int")...)
	s, err := load(t, head+"tables: ["+tableOf("a x:int y:int z:int")+"]", "s.lock", ours+theirs)
	if err != "" || len(s.Tables[0].Earlier) != 3 {
		t.Error(err, s)
	}
}

func TestAnEditedLayoutIsRefusedAtItsLine(t *testing.T) {
	lock, _ := lockAfter(t, tableOf("a x:[2]int y:bool"))
	for _, edit := range [][2]string{{"[2]", "[3]"}, {"[2]", "[99999][99999]"}, {" y:bool", ""}, {"y:", "y>x:"}, {"packed", "stable"}, {"table a", "table a>"}, {"y:bool", "y"}} {
		_, err := load(t, head+"tables: ["+tableOf("a x:[2]int y:bool")+"]", "s.lock", "\n"+strings.Replace(lock, edit[0], edit[1], 1))
		wantOneError(t, err, "s.lock:2:1: this layout is damaged")
	}
}
