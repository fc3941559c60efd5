package gen

import (
	"strings"

	"github.com/chunkstream/chunkstream/internal/model"
	"github.com/chunkstream/chunkstream/schema"
)

// jsonSchema is a project's own copy of the JSON Schema, for its editors. JSON
// has no comments, so the marker is a first key.
func jsonSchema(s *model.Schema) []byte {
	return []byte("{\n  \"$comment\": \"" + marker(s, s.Output.JSONSchema) + "\"," + strings.TrimPrefix(schema.JSONSchema(), "{"))
}
