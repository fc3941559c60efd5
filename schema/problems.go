package schema

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/chunkstream/chunkstream/internal/model"
	"go.yaml.in/yaml/v4"
)

// These bound the report, and the time spent on suggestions.
const (
	maxProblems    = 200
	maxSuggestions = 500
)

func at(n *yaml.Node) model.Position { return model.Position{Line: n.Line, Col: n.Column} }

type problem struct {
	model.Position
	message string
}

// problems collects everything that is wrong with one schema.
type problems struct {
	path  string
	list  []problem
	count int // includes repeats, and those past maxProblems
}

func (p *problems) full() bool { return p.count >= maxProblems }

func (p *problems) add(pos model.Position, format string, args ...any) {
	if p.count++; p.count > maxProblems {
		return
	}
	// An alias can lead to the same fault many times.
	if next := (problem{pos, fmt.Sprintf(format, args...)}); !slices.Contains(p.list, next) {
		p.list = append(p.list, next)
	}
}

// unknown reports a word that is not among the choices.
func (p *problems) unknown(pos model.Position, what, word string, choices []string) {
	if p.full() {
		p.count++
	} else if near := nearest(word, choices); near != "" {
		p.add(pos, "unknown %s %s; did you mean %q?", what, quote(word), near)
	} else {
		const shown = 24
		if len(choices) > shown {
			choices = append(choices[:shown:shown], "...")
		}
		p.add(pos, "unknown %s %s; use one of: %s", what, quote(word), strings.Join(choices, ", "))
	}
}

func (p *problems) err() error {
	slices.SortStableFunc(p.list, func(a, b problem) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Col, b.Col))
	})
	var errs []error
	for _, e := range p.list {
		errs = append(errs, fmt.Errorf("%s:%d:%d: %s", cmp.Or(e.Path, p.path), max(e.Line, 1), max(e.Col, 1), e.message))
	}
	if p.count > maxProblems {
		errs = append(errs, fmt.Errorf("%s: too many errors; fix these to see the rest", p.path))
	}
	return errors.Join(errs...)
}

// synonyms maps what people write from habit to what a schema calls it.
var synonyms = map[string][]string{
	"average": {"mean"}, "avg": {"mean"}, "last": {"latest"}, "maximum": {"max"}, "total": {"sum"},
	"boolean": {"bool"}, "byte": {"uint8"}, "integer": {"int"}, "str": {"string"},
	"double": {"float64", "float"}, "number": {"float64", "float"}, "float": {"float32"},
	"int8": {"int"}, "int16": {"int"}, "int32": {"int"}, "int64": {"int"},
	"uint8": {"int"}, "uint16": {"int"}, "uint32": {"int"}, "uint64": {"int"},
	"desc": {"description"}, "doc": {"description"}, "ts": {"typescript"},
	"fields": {"columns"}, "columns": {"fields"}, "pkg": {"package"},
}

// nearest returns the choice that word was probably meant to be, if any.
func nearest(word string, choices []string) string {
	if len(word) > 2*maxName {
		return ""
	}
	word = snake(word)
	for _, s := range append([]string{word}, synonyms[word]...) {
		if slices.Contains(choices, s) {
			return s
		}
	}
	best, limit := "", min(len(word)/4+1, 3)
	for _, c := range choices[:min(len(choices), maxSuggestions)] {
		if d := levenshtein.ComputeDistance(word, c); d <= limit && d < len(word) {
			best, limit = c, d-1
		}
	}
	return best
}

// quote shows a user's text briefly, with invisible characters spelled out.
func quote(s string) string {
	if r := []rune(s); len(r) > maxName {
		return strconv.Quote(string(r[:maxName])) + "..."
	}
	return strconv.Quote(s)
}
