package model

// Storage is how a paged table keeps a column.
type Storage int

const (
	// Mask is a bit for each chunk.
	Mask Storage = iota
	// Planes is a mask for each bit of an enum's number.
	Planes
	// Strips is arrays of 64 values, which exist while one differs from the default.
	Strips
	// OptionalStrips is strips of values that cannot be compared, and a mask of the chunks that have one.
	OptionalStrips
)

// MaxPlaneValues is the most values that are stored as planes. Past it, a byte
// is quicker to read, and hardly larger.
const MaxPlaneValues = 16

// Storage returns how a paged table keeps the column.
func (c *Field) Storage() Storage {
	switch t := c.Type; {
	case t.Builtin == "bool":
		return Mask
	case t.Enum != nil && c.Values() <= MaxPlaneValues:
		return Planes
	case t.HasSlice() || t.Leaf().Extern != nil:
		return OptionalStrips
	}
	return Strips
}

// Values returns how many values a column of an enum may hold.
func (c *Field) Values() int {
	if c.Limit > 0 {
		return c.Limit
	}
	return len(c.Type.Enum.Values)
}
