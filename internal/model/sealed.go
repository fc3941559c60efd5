package model

// Sealed carries a tree through the public API, as the underlying type of
// schema.Schema. It must have no exported field, which users could reach.
type Sealed struct{ tree *Schema }

// Seal hides a tree from code outside this module.
func Seal(s *Schema) *Sealed { return &Sealed{s} }

// Open returns the tree in s, or nil if s is nil or zero.
func Open(s *Sealed) *Schema {
	if s == nil {
		return nil
	}
	return s.tree
}
