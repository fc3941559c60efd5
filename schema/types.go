package schema

import (
	"slices"
	"strconv"
	"strings"

	"github.com/chunkstream/chunkstream/internal/model"
	"go.yaml.in/yaml/v4"
)

var (
	builtins = []string{
		"bool", "string", "float32", "float64",
		"int", "int8", "int16", "int32", "int64", "uint", "uint8", "uint16", "uint32", "uint64",
	}
	statBuiltins = []string{"float", "int", "bool"}
)

func isBuiltin(name string) bool {
	return slices.Contains(builtins, name) || name == "error" || name == "float"
}

// fieldType reads a type such as int32, [3]float64, []loader_id or ref(mobs).
func (r *reader) fieldType(o object, key string, allowError bool) *model.Type {
	if n := o[key]; n != nil && n.Kind == yaml.SequenceNode {
		r.add(at(n), "a type cannot be a list; write a slice as \"[]int32\" and an array as \"[3]int32\", with the quotes")
		return nil
	}
	text, ok := r.text(o, key)
	if !ok {
		return nil
	}
	pos := at(o[key])
	root := &model.Type{}
	t, rest, elements := root, text, 1
	for depth := 1; strings.HasPrefix(rest, "["); depth++ {
		size, elem, closed := strings.Cut(rest[1:], "]")
		if size = strings.TrimSpace(size); size != "" || !closed {
			n, err := strconv.Atoi(size)
			if !closed || err != nil || n < 1 || n > maxArrayElements/elements || size != strconv.Itoa(n) {
				r.add(pos, "bad array type %s; write it like \"[3]int32\", with 1 to %d elements in all", quote(text), maxArrayElements)
				return nil
			}
			t.Len, elements = n, elements*n
		}
		if depth > maxTypeDepth {
			r.add(pos, "type %s nests more than %d arrays or slices; declare it under types", quote(text), maxTypeDepth)
			return nil
		}
		t.Elem = &model.Type{}
		t, rest = t.Elem, strings.TrimSpace(elem)
	}
	switch ref := refPattern.FindStringSubmatch(rest); {
	case ref != nil:
		t.Ref = model.Name(ref[1])
		r.refs = append(r.refs, model.Decl{Name: t.Ref, At: pos})
		return root
	case rest == "error" && (!allowError || t != root):
		r.add(pos, "error can only be the whole type of an event's field; use string")
	case rest == "error" || slices.Contains(builtins, rest):
		t.Builtin = rest
		return root
	case r.types[rest] != nil:
		*t = *r.types[rest]
		r.checkLocal(t, pos)
		return root
	case r.full():
		r.count++
	case rest == "ref" || strings.HasPrefix(rest, "ref(") && !strings.HasSuffix(rest, "[]") || strings.HasPrefix(rest, "ref "):
		r.add(pos, "bad reference %s; write it like ref(mobs), with the name of a table", quote(rest))
	case strings.HasSuffix(rest, "[]"):
		r.add(pos, "unknown type %s; did you mean %s?", quote(rest), quote("[]"+strings.TrimSuffix(rest, "[]")))
	default:
		choices := slices.Concat(builtins, r.typeNames)
		if allowError {
			choices = append(choices, "error")
		}
		r.unknown(pos, "type", rest, choices)
	}
	return nil
}

func (r *reader) statType(o object) *model.Type {
	text, ok := r.text(o, "type")
	switch t := r.types[text]; {
	case !ok:
	case slices.Contains(statBuiltins, text):
		return &model.Type{Builtin: text}
	case t != nil && t.Enum != nil:
		r.checkLocal(t, at(o["type"]))
		return t
	case r.full():
		r.count++
	default:
		choices := slices.Clone(statBuiltins)
		for _, e := range r.s.Enums {
			choices = append(choices, string(e.Name))
		}
		r.unknown(at(o["type"]), "stat type", text, choices)
	}
	return nil
}
