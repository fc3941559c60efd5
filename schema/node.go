package schema

import (
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/unicode/norm"
)

// The accessors here report a fault and return a zero value, so that reading
// goes on and finds the other faults. A nil node is an absent key.

func resolve(n *yaml.Node) *yaml.Node {
	if n != nil && n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isNull(n *yaml.Node) bool {
	return n == nil || n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null"
}

func describe(n *yaml.Node) string {
	switch {
	case n.Kind == yaml.MappingNode:
		return "a mapping"
	case n.Kind == yaml.SequenceNode:
		return "a list"
	case isNull(n):
		return "nothing"
	}
	return quote(n.Value)
}

type pair struct {
	key        string
	keyAt, val *yaml.Node
}

// pairs returns a mapping's entries in order, with those of << merged in.
func (p *problems) pairs(n *yaml.Node) []pair {
	var own, merged []pair
	seen := map[string]int{}
	for i := 0; i+1 < len(n.Content); i += 2 {
		k, v := resolve(n.Content[i]), resolve(n.Content[i+1])
		key := strings.TrimSpace(k.Value)
		if line, ok := seen[key]; ok {
			p.add(at(k), "duplicate key %s; the first is on line %d", quote(key), line)
			continue
		}
		seen[key] = k.Line
		switch {
		case k.Kind != yaml.ScalarNode:
			p.add(at(k), "a key must be a word, not %s", describe(k))
		case key != "<<":
			own = append(own, pair{key, k, v})
		default:
			sources := []*yaml.Node{v}
			if v.Kind == yaml.SequenceNode {
				sources = v.Content
			}
			for _, src := range sources {
				if src = resolve(src); src.Kind == yaml.MappingNode {
					merged = append(merged, p.pairs(src)...)
				} else {
					p.add(at(k), "<< takes a mapping, not %s", describe(src))
				}
			}
		}
	}
	for _, e := range merged {
		if _, ok := seen[e.key]; !ok {
			seen[e.key] = e.keyAt.Line
			own = append(own, e)
		}
	}
	return own
}

// object is a mapping with known keys. A key with no value counts as absent.
type object map[string]*yaml.Node

// object reads a mapping. A key that ends in ! is required.
func (p *problems) object(n *yaml.Node, what string, keys ...string) object {
	if n == nil {
		return nil
	}
	names := make([]string, len(keys))
	for i, k := range keys {
		names[i] = strings.TrimSuffix(k, "!")
	}
	if n.Kind != yaml.MappingNode {
		p.add(at(n), "%s must be a mapping with the keys %s; found %s", what, strings.Join(names, ", "), describe(n))
		return nil
	}
	o := object{}
	var meant []string
	for _, e := range p.pairs(n) {
		key := e.key
		if p.full() {
			p.count++
			return nil
		}
		if !slices.Contains(names, key) {
			p.unknownKey(n, e, names)
			// Neither a near miss nor a key in another letter case is also
			// reported as missing, and the latter's value is still checked.
			if key = nearest(key, names); key == "" || o[key] != nil || snake(e.key) != key {
				meant = append(meant, key)
				continue
			}
		}
		// A name of null was meant as the word; decl explains.
		if !isNull(e.val) || key == "name" && e.val.Value == "null" {
			o[key] = e.val
		}
	}
	for i, name := range names {
		if name != keys[i] && o[name] == nil && !slices.Contains(meant, name) {
			p.add(at(n), "%s needs %q", what, name)
		}
	}
	return o
}

func (p *problems) unknownKey(parent *yaml.Node, e pair, names []string) {
	before, _, colon := strings.Cut(e.key, ":")
	switch {
	case colon && slices.Contains(names, before):
		p.add(at(e.keyAt), "unknown key %s; put a plain space after the colon", quote(e.key))
	case isNull(e.val) && parent.Style&yaml.FlowStyle != 0 && nearest(e.key, names) == "":
		p.add(at(e.keyAt), "%s is read as a key; inside { }, put quotes around text that holds a comma", quote(e.key))
	default:
		p.unknown(at(e.keyAt), "key", e.key, names)
	}
}

func (p *problems) items(o object, key string) []*yaml.Node {
	n := o[key]
	if n == nil {
		return nil
	}
	if n.Kind != yaml.SequenceNode {
		p.add(at(n), "%s must be a list, each item starting with \"- \"; found %s", key, describe(n))
		return nil
	}
	if len(n.Content) > maxItems {
		p.add(at(n), "%s has %d items, and the limit is %d; split the schema", key, len(n.Content), maxItems)
		return nil
	}
	items := make([]*yaml.Node, len(n.Content))
	for i, item := range n.Content {
		items[i] = resolve(item)
	}
	return items
}

// someItems is items for a list that may not be empty.
func (p *problems) someItems(o object, key string) []*yaml.Node {
	if n := o[key]; n != nil && n.Kind == yaml.SequenceNode && len(n.Content) == 0 {
		p.add(at(n), "%s is empty; add at least one", key)
	}
	return p.items(o, key)
}

// text returns a scalar as written, so that y, no and 1e3 stay words.
func (p *problems) text(o object, key string) (string, bool) {
	n := o[key]
	if n == nil {
		return "", false
	}
	if n.Kind != yaml.ScalarNode {
		p.add(at(n), "%s must be text, not %s; put quotes around it", key, describe(n))
		return "", false
	}
	if n.Style&yaml.TaggedStyle != 0 && n.ShortTag() != "!!str" {
		p.add(at(n), "%s starts with the YAML tag %s; put quotes around it", key, quote(n.Tag))
		return "", false
	}
	for _, c := range n.Value {
		if c == '\uFEFF' || unicode.IsControl(c) && !unicode.IsSpace(c) {
			p.add(at(n), "%s holds the control character %U; remove it", key, c)
			return "", false
		}
	}
	return strings.TrimSpace(n.Value), true
}

// prose is optional text for people. An accent gives the same output however the
// editor composed it.
func (p *problems) prose(o object, key string) string {
	s, _ := p.text(o, key)
	return norm.NFC.String(s)
}

// choice returns one of choices, of which the first is the default.
func (p *problems) choice(o object, key string, choices ...string) string {
	if s, ok := p.text(o, key); slices.Contains(choices, s) {
		return s
	} else if ok {
		p.unknown(at(o[key]), key, s, choices)
	}
	return choices[0]
}

func (p *problems) flag(o object, key string) bool {
	s, ok := p.text(o, key)
	if ok && !strings.EqualFold(s, "true") && !strings.EqualFold(s, "false") {
		p.add(at(o[key]), "%s must be true or false, not %s", key, quote(s))
	}
	return strings.EqualFold(s, "true")
}
