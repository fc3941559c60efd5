package anvil

import "context"

// Census counts the columns that a world stores.
type Census struct {
	// Columns is the number of finished columns, empty ones included.
	Columns int
	// Unfinished columns are stored, but skipped because the game has not finished generating them.
	Unfinished int
	// Damaged columns cannot be read. A region file whose table cannot be read counts as one.
	Damaged int
	// DataVersion is the highest among the finished columns; it is 0 before Minecraft 1.9.
	DataVersion int
	// Unsupported columns may be sound, but have a layout or a compression that is not known here.
	Unsupported int
}

// Census reads every column, which takes minutes for a large world. It fails only if
// ctx is done. Afterwards [World.LeftOut] gives the reasons.
func (w *World) Census(ctx context.Context) (Census, error) {
	var n Census
	for _, r := range w.regions {
		stored, err := r.stored()
		if err != nil {
			n.Damaged++
		}
		for _, pos := range stored {
			if err := ctx.Err(); err != nil {
				return Census{}, err
			}
			switch c, err := w.read(r, pos); {
			case fateOf(err) == unsupported:
				n.Unsupported++
			case err != nil:
				n.Damaged++
			case c == nil: // the game removed it meanwhile
			case c.finished:
				n.Columns++
				n.DataVersion = max(n.DataVersion, int(c.dataVersion))
			default:
				n.Unfinished++
			}
		}
	}
	return n, nil
}
