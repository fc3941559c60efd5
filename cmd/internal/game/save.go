package game

import (
	"context"
	"errors"
	"fmt"
)

func (g *Game) closeFiles() (err error) {
	if g.horizon != nil {
		err = g.horizon.Close()
	}
	if g.save != nil {
		err = errors.Join(err, g.save.Close())
	}
	return err
}

// Flush saves every edit, and waits for the disk. After an error the game can go on.
func (g *Game) Flush() error { return g.stream.Flush(context.Background()) }

// Forgotten returns the number of edited chunks that Close will drop for lack of a save file.
func (g *Game) Forgotten() int {
	if g.stored {
		return 0
	}
	return g.stream.level(0).LastTick().Stats.Unsaved
}

// Close saves every edit. If the save file will not take them, it puts them in a
// copy in the temporary folder, and the error says where or that they are lost.
func (g *Game) Close() error {
	g.pilot.stop()
	err := g.stream.Close()
	if err == nil || g.save == nil {
		return errors.Join(err, g.closeFiles())
	}
	defer func() { _ = g.closeFiles() }() // the save file's failure is being reported already
	copied, complete, rescueErr := g.rescue()
	switch {
	case rescueErr != nil:
		return fmt.Errorf("the latest edits are lost: %w; nor could they be put elsewhere: %w", err, rescueErr)
	case !complete:
		return fmt.Errorf("%w; those chunks alone are now in %s, which -save can open", err, copied)
	}
	return fmt.Errorf("%w; all edits are now in %s: move it over %s, or give it to -save", err, copied, g.save.path)
}
