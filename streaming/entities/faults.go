package entities

import (
	"errors"
	"fmt"
)

// maxNamed is the most causes of one sort that an error spells out.
const maxNamed = 8

// faults says, by ID, what is wrong with rows. Rows may move before anyone
// asks, so their numbers are looked up only then.
type faults map[uint64]error

func (f faults) err(r *roster) error {
	if len(f) == 0 {
		return nil
	}
	var all causes
	for row, id := range r.table.ID() {
		if cause := f[id]; cause != nil && r.shadow.Live(row) {
			all.add(func() error { return fmt.Errorf("row %d, with ID %d at %v: %w", row, id, r.table.Pos()[row], cause) })
		}
	}
	return all.err()
}

// causes joins the first few of any number of errors.
type causes struct {
	named []error
	more  int
}

func (c *causes) add(cause func() error) {
	if len(c.named) < maxNamed {
		c.named = append(c.named, cause())
	} else {
		c.more++
	}
}

func (c *causes) err() error {
	if c.more > 0 {
		return fmt.Errorf("%w\nand %d more", errors.Join(c.named...), c.more)
	}
	return errors.Join(c.named...)
}
