package gen

import (
	"slices"

	"github.com/chunkstream/chunkstream/internal/model"
)

// textMethods decide a type's JSON. If the user has written one, statsgen adds none.
var textMethods = []string{"MarshalJSON", "UnmarshalJSON", "MarshalText", "UnmarshalText"}

// columnKey is a column's name in JSON and TypeScript. Columns such as utf8 and
// utf_8 differ in Go but would share a key, so they keep their own names.
func columnKey(t *model.Table, c *model.Field) string {
	if slices.ContainsFunc(t.Columns, func(other *model.Field) bool { return other != c && other.Name.Key() == c.Name.Key() }) {
		return string(c.Name)
	}
	return c.Name.Key()
}

// tableJSON emits MarshalJSON. Its receiver is a value, since encoding/json would
// not find the method of a pointer on a table that it was given by value.
func (g *tableGen) tableJSON() {
	if g.own.hasMethod(g.t.Name.Go(), textMethods...) {
		return
	}
	var fields, cells writer
	for _, c := range g.columns {
		switch {
		case c.Field == nil:
			fields.line("Payload T `json:\"payload\"`")
			cells.line("e.Payload = t.payload[row]")
		case c.Key:
			fields.line("%s *%s `json:\"%s,omitempty\"`", c.method, g.spell(c.Type), columnKey(g.t, c.Field))
			cells.line("if t.%s.at[row] != 0 {\ne.%s = &t.%s[row]\n}", c.index(), c.method, c.field)
		default:
			fields.line("%s %s `json:\"%s\"`", c.method, g.spell(c.Type), columnKey(g.t, c.Field))
			cells.line("e.%s = t.%s[row]", c.method, c.field)
		}
	}
	rows := "t.ids"
	if g.t.Stable {
		rows = "t.Rows()"
	}
	g.decl("MarshalJSON writes an array with an object for each row, which holds its handle and its columns.").
		Add(g.code(`func (t TABLE) MarshalJSON() ([]byte, error) {
			type entry struct {
				Handle HANDLE `+"`json:\"handle\"`"+`
				FIELDS
			}
			entries := make([]entry, 0, t.Len())
			for row := range ROWS {
				e := entry{Handle: t.Handle(row)}
				CELLS
				entries = append(entries, e)
			}
			return json.Marshal(entries)
		}`, "TABLE", g.self(), "HANDLE", g.handle, "FIELDS", fields.text(), "ROWS", rows, "CELLS", cells.text()))
}

func (g *tableGen) handleJSON() {
	if g.own.hasMethod(g.handle, textMethods...) {
		return
	}
	g.decl("MarshalJSON writes the handle's decimal digits as a string, since a number in JavaScript holds only 53 bits.").
		Add(g.code(`func (h HANDLE) MarshalJSON() ([]byte, error) {
			return append(strconv.AppendUint([]byte{'"'}, uint64(h), 10), '"'), nil
		}`, "HANDLE", g.handle))
	g.decl("UnmarshalJSON reads a handle from a string or a number.").
		Add(g.code(`func (h *HANDLE) UnmarshalJSON(data []byte) error {
			if string(data) == "null" {
				return nil
			}
			n, err := strconv.ParseUint(string(bytes.Trim(data, "\"")), 10, 64)
			if err != nil {
				return fmt.Errorf("%.40s is not a HANDLE; write its decimal digits", data)
			}
			*h = HANDLE(n)
			return nil
		}`, "HANDLE", g.handle))
}
