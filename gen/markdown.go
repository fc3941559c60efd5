package gen

import (
	"strings"

	"github.com/chunkstream/chunkstream/internal/model"
)

func markdown(s *model.Schema) []byte {
	var w writer
	w.line("<!-- %s -->\n\n# Stats\n", marker(s, s.Output.Docs))
	if len(s.Stats) == 0 {
		w.line("The schema declares no stats.")
		return w.Bytes()
	}
	first := s.Stats[0].Name
	w.line("A frame's stats are one array of float32 values. `FrameStats.Pack` fills it in Go, and `decodeFrameStats` reads it in TypeScript. "+
		"Index 0 is `Stat%s` in Go and `STAT_%s` in TypeScript, and so on. An index never changes: new stats are appended.\n", first.Go(), first.Upper())
	w.line("A float32 holds whole numbers exactly only up to 2²⁴ (16,777,216), and rounds larger ones. " +
		"A bool is 0 or 1, and an enum is its value's number. Aggregate says how to sum up several frames. " +
		"A counter is a total since the start, and any other stat is a gauge.\n")
	w.line("| Index | Stat | Type | Unit | Aggregate | Description |\n|---:|---|---|---|---|---|")
	used := map[*model.Enum]bool{}
	for i, st := range s.Stats {
		typ := st.Type.String()
		if st.Type.Enum != nil {
			used[st.Type.Enum] = true
			typ = "[`" + typ + "`](#" + typ + ")"
		}
		if st.Kind == "counter" {
			typ += ", a counter"
		}
		w.line("| %d | `%s` | %s | %s | %s | %s |", i, st.Name, typ, markdownText(st.Unit), st.Aggregate, markdownText(st.Description))
	}
	for _, e := range s.Enums {
		if !used[e] {
			continue
		}
		w.line("\n## %s\n", e.Name)
		w.line("%s\n", markdownText(about(e.Name.Go(), e.Description, "is an enum.")))
		w.line("| Number | Value | Description |\n|---:|---|---|")
		for i, v := range e.Values {
			w.line("| %d | `%s` | %s |", i, v.Name, markdownText(about("It", v.Description, "")))
		}
	}
	return w.Bytes()
}

// markdownText returns text on one line, with everything escaped that could
// start markup or end a table cell.
func markdownText(text string) string {
	var b strings.Builder
	for _, c := range strings.Join(strings.Fields(text), " ") {
		switch {
		case c == '<':
			b.WriteString("&lt;")
		case c == '&':
			b.WriteString("&amp;")
		case strings.ContainsRune("\\`*_[]|~$", c):
			b.WriteString(`\` + string(c))
		default:
			b.WriteRune(c)
		}
	}
	return b.String()
}
