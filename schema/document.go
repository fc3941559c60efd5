package schema

import (
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/chunkstream/chunkstream/internal/model"
	"github.com/chunkstream/chunkstream/internal/textfile"
	"go.yaml.in/yaml/v4"
)

// yamlDirective matches the start of a file up to the end of a %YAML line.
var yamlDirective = regexp.MustCompile(`\A((?:[ \t]*(?:#.*)?\n|%TAG.*\n)*)%(YAML[ \t]+1\.[12]\b)`)

// document returns the root node of data, or nil after reporting why not.
// Following the root's aliases ends, and stays within the limits.
func (p *problems) document(data []byte) *yaml.Node {
	text := textfile.Decode(data)
	if !p.checkCharacters(text) {
		return nil
	}
	// The parser knows only the directive for YAML 1.1. A comment keeps every line in place.
	text = yamlDirective.ReplaceAllString(text, "$1#$2")
	var root *yaml.Node
	loader, err := yaml.NewLoader(strings.NewReader(text))
	for err == nil {
		var doc yaml.Node
		if err = loader.Load(&doc); err != nil || len(doc.Content) == 0 || isNull(doc.Content[0]) {
			continue
		}
		if root != nil {
			p.add(at(&doc), "a second YAML document starts here; remove the ---, or give it a file of its own")
			return nil
		}
		root = doc.Content[0]
	}
	switch {
	case !errors.Is(err, io.EOF):
		p.syntax(text, err)
	case root == nil:
		p.add(model.Position{}, "the schema is empty; statsgen -init writes a starter")
	case (&expansion{problems: p}).fits(root, nil, 0):
		return root
	}
	return nil
}

// syntaxHints turn the parser's view of a line into the usual cause.
var syntaxHints = []struct {
	line *regexp.Regexp
	hint string
}{
	{regexp.MustCompile(`^(<{7}|={7}|>{7})`), "resolve the merge conflict"},
	{regexp.MustCompile(`^%YAML`), "write %YAML 1.2 once, before the ---, or remove the line"},
	{regexp.MustCompile("^```"), "remove the Markdown fence"},
	{regexp.MustCompile(`^[ -]*\t`), "indent with spaces, not tabs"},
	{regexp.MustCompile(`(type|ts): *\[\d*\]\S`), `put quotes around a type that starts with [, as in "[3]int32"`},
	{regexp.MustCompile(`[“”‘’]`), "YAML's quotes are the straight ones"},
	{regexp.MustCompile(`^[ -]*\w+:\S`), "put a plain space after the colon"},
	{regexp.MustCompile(`: +"[^"]*\\`), `inside double quotes a backslash starts an escape; use single quotes`},
	{regexp.MustCompile("(description|unit): +([`@%*\\[{\"'>|]|.*: )"), "put quotes around text that holds a colon or starts with a symbol"},
}

func (p *problems) syntax(text string, err error) {
	e, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		p.add(model.Position{}, "not valid YAML: %v", err)
		return
	}
	pos := model.Position{Line: e.Mark.Line, Col: e.Mark.Column}
	lines := strings.Split(text, "\n")
	for _, n := range []int{e.Mark.Line, e.ContextMark.Line} {
		for _, h := range syntaxHints {
			if n >= 1 && n <= len(lines) && h.line.MatchString(lines[n-1]) {
				if n != pos.Line {
					pos = model.Position{Line: n, Col: e.ContextMark.Column}
				}
				p.add(pos, "not valid YAML: %s; %s", e.Message, h.hint)
				return
			}
		}
	}
	if e.ContextMark.Line > 0 && e.ContextMark.Line != pos.Line {
		p.add(pos, "not valid YAML: %s; check the indentation, quotes and brackets from line %d on", e.Message, e.ContextMark.Line)
	} else {
		p.add(pos, "not valid YAML: %s; check the indentation, quotes and brackets", e.Message)
	}
}

// expansion measures a document as if its aliases were written out.
type expansion struct {
	*problems
	nodes, bytes int
}

// fits blames the outermost alias, if there is one, for passing a limit.
func (x *expansion) fits(n, alias *yaml.Node, depth int) bool {
	if alias == nil && n.Kind == yaml.AliasNode {
		alias = n
	}
	blamed := n
	if alias != nil {
		blamed = alias
	}
	n = resolve(n)
	x.nodes++
	x.bytes += len(n.Value)
	if depth > maxDepth {
		x.add(at(blamed), "nested more than %d deep; does an alias refer to itself?", maxDepth)
		return false
	}
	if x.nodes > maxNodes || x.bytes > maxExpandedBytes {
		x.add(at(blamed), "with its aliases written out, the schema passes the limit of %d nodes or %d MiB; split it", maxNodes, maxExpandedBytes>>20)
		return false
	}
	for _, child := range n.Content {
		if !x.fits(child, alias, depth+1) {
			return false
		}
	}
	return true
}
