package schema

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/chunkstream/chunkstream/internal/model"
	"github.com/chunkstream/chunkstream/internal/textfile"
)

const maxLockBytes = 16 << 20

// pin is a stat's index and type, or the number of an enum's value.
type pin struct {
	index int
	typ   string
	at    model.Position
}

// checkLock refuses a schema that has moved, retyped or removed something that
// its lock pins, or that could not read a table's old snapshots. The lock has one
// line for each pin, layout and generated file:
//
//	stat INDEX NAME TYPE
//	enum ENUM NUMBER VALUE
//	table NAME HASH packed|stable COLUMN:TYPE[:key]...
//	file PATH
func (r *reader) checkLock() {
	path := r.s.Output.Lock
	if path == "" {
		return
	}
	data, err := readFile(path, maxLockBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return
	} else if err != nil {
		r.add(model.Position{}, "cannot read the lock: %v", err)
		return
	}

	sound := r.count == 0
	var layouts []*model.Layout
	c := lockCheck{r, r.pins(), map[string]int{}}
	for i, line := range strings.Split(textfile.Decode(data), "\n") {
		line = strings.TrimSpace(line)
		here := model.Position{Path: path, Line: i + 1, Col: 1}
		switch f := strings.Fields(line); {
		case line == "" || line[0] == '#':
		case f[0] == "file" && len(f) > 1:
			file := filepath.FromSlash(strings.TrimSpace(line[len("file"):]))
			r.s.Generated = append(r.s.Generated, filepath.Join(filepath.Dir(path), file))
		case f[0] == "stat" && len(f) == 4 && isIndex(f[1]):
			if !r.statsUnread {
				c.hold("", statLabel(f[2]), f[1], f[3], here)
			}
		case f[0] == "enum" && len(f) == 4 && isIndex(f[2]):
			if !r.enumsUnread {
				c.hold(f[1], valueLabel(f[1], f[3]), f[2], "", here)
			}
		case f[0] == "table":
			l := parseLayout(f)
			if l == nil {
				r.add(here, "this layout is damaged or was edited; restore the file from version control, or delete the line to give up such snapshots")
				return
			}
			l.At = here
			layouts = append(layouts, l)
		default:
			r.add(here, "%s is not a line of a statsgen lock; restore the file from version control, or name another in output.lock", quote(line))
			return
		}
	}
	if sound {
		r.checkHistory(layouts)
	}
}

func isIndex(s string) bool {
	_, err := strconv.ParseUint(s, 10, 31)
	return err == nil
}

func statLabel(name string) string { return "stat " + quote(name) }

func valueLabel(enum, value string) string {
	return fmt.Sprintf("value %s of enum %s", quote(value), quote(enum))
}

// pins returns what the schema would pin, by label.
func (r *reader) pins() map[string]pin {
	pins := map[string]pin{}
	add := func(label string, p pin) {
		if _, duplicate := pins[label]; !duplicate {
			pins[label] = p
		}
	}
	for i, s := range r.s.Stats {
		p := pin{index: i, at: s.At}
		if s.Type != nil {
			p.typ = s.Type.String()
		}
		add(statLabel(string(s.Name)), p)
	}
	for _, e := range r.s.Enums {
		for i, v := range e.Values {
			add(valueLabel(string(e.Name), string(v.Name)), pin{index: i, at: v.At})
		}
	}
	return pins
}

type lockCheck struct {
	*reader
	now   map[string]pin
	shift map[string]int // by enum, or "" for the stats: how far the last pin moved
}

// hold compares one line of the lock with the schema. Of a run that moved
// together, as after an insertion, it reports only the first.
func (c lockCheck) hold(list, label, number, typ string, line model.Position) {
	index, _ := strconv.Atoi(number) // isIndex has checked it
	p, ok := c.now[label]
	if !ok {
		c.add(line, "%s was removed or renamed, but is pinned at index %d; put it back, or delete this line if nothing depends on it", label, index)
		return
	}
	lock := filepath.Base(line.Path)
	if shift := p.index - index; shift != 0 && shift != c.shift[list] {
		c.add(p.at, "%s moved from index %d to %d, but %s pins it; keep the order and add new ones at the end, or delete the pins of those that move if nothing depends on them", label, index, p.index, lock)
	}
	if p.typ != typ && p.typ != "" {
		c.add(p.at, "%s changed type from %s to %s, but %s pins it; keep its type, and append a new stat", label, typ, p.typ, lock)
	}
	c.shift[list] = p.index - index
}
