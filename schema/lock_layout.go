package schema

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/chunkstream/chunkstream/internal/model"
)

const lockName = `[a-z][a-z0-9_]*`

var (
	lockTable  = regexp.MustCompile(`^` + lockName + `(>` + lockName + `)?$`)
	lockColumn = regexp.MustCompile(`^(` + lockName + `(?:>(?:` + lockName + `)?)?):((?:\[\d{0,5}\]){0,4})` +
		`(?:ref\((` + lockName + `(?:>` + lockName + `)?)\)|(` + lockName + `))(:key)?$`)
)

// parseLayout reads the fields of a lock's line "table NAME HASH packed|stable COLUMN...".
// It returns nil if they are malformed, or if the hash shows that they were changed.
func parseLayout(fields []string) *model.Layout {
	if len(fields) < 5 || !lockTable.MatchString(fields[1]) || fields[3] != "packed" && fields[3] != "stable" {
		return nil
	}
	l := &model.Layout{Table: parseRenamed(fields[1]), Stable: fields[3] == "stable"}
	seen := map[model.Name]bool{}
	for _, field := range fields[4:] {
		c, ok := parseLayoutColumn(field)
		if !ok || seen[c.Name.Now] {
			return nil
		}
		seen[c.Name.Now] = c.Name.Now != ""
		l.Columns = append(l.Columns, c)
	}
	if fmt.Sprintf("%08x", l.Hash()) != fields[2] {
		return nil
	}
	return l
}

func parseLayoutColumn(field string) (c model.LayoutColumn, ok bool) {
	m := lockColumn.FindStringSubmatch(field)
	if m == nil {
		return c, false
	}
	name, wrappers, ref, leaf, key := m[1], m[2], parseRenamed(m[3]), m[4], m[5]
	c = model.LayoutColumn{Name: parseRenamed(name), Type: &model.Type{}, Ref: ref.Now, Key: key != ""}
	t, elements := c.Type, int64(1)
	for _, size := range strings.Split(wrappers, "[")[1:] {
		t.Len, _ = strconv.Atoi(strings.TrimSuffix(size, "]")) // 0 for a slice
		t.Elem = &model.Type{}
		elements *= int64(max(t.Len, 1))
		if elements > maxArrayElements {
			return c, false
		}
		t = t.Elem
	}
	switch {
	case ref.Then != "":
		t.Ref = ref.Then
	case slices.Contains(builtins, leaf):
		t.Builtin = leaf
	default:
		t.Enum = &model.Enum{Decl: model.Decl{Name: model.Name(leaf)}}
	}
	return c, true
}

func parseRenamed(text string) model.Renamed {
	then, now, renamed := strings.Cut(text, ">")
	if !renamed {
		now = then
	}
	return model.Renamed{Then: model.Name(then), Now: model.Name(now)}
}
