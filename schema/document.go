package schema

import (
	"bytes"
	"errors"
	"io"

	"go.yaml.in/yaml/v4"
)

// document returns the root node of data, or nil after reporting why not.
func (p *problems) document(data []byte) *yaml.Node {
	loader, err := yaml.NewLoader(bytes.NewReader(data))
	if err != nil {
		p.add(position{}, "%v", err)
		return nil
	}
	var root *yaml.Node
	for {
		var doc yaml.Node
		if err := loader.Load(&doc); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			p.add(position{}, "%v", err)
			return nil
		}
		if len(doc.Content) == 0 || isNull(doc.Content[0]) {
			continue
		}
		root = doc.Content[0]
	}
	if root == nil {
		p.add(position{}, "the schema is empty; statsgen -init writes a starter")
	}
	return root
}
