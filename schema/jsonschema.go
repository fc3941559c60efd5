package schema

import (
	_ "embed"

	"github.com/chunkstream/chunkstream/internal/textfile"
) // for jsonSchema

//go:embed statsgen.schema.json
var jsonSchema string

// JSONSchema returns a JSON Schema of the format, for editors. It checks keys
// and the form of values. Only [Load] checks references, collisions and the lock.
func JSONSchema() string { return textfile.Decode([]byte(jsonSchema)) }
