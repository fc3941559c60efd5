package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/store"
)

// pruneBatch is how many chunks one transaction deletes.
const pruneBatch = 4096

var prune = command{
	name: "prune", args: "(-keep BOX | -drop BOX)... [-layer NAME]... (FILE [NEW] | -delete FILE)",
	about: "leave chunks out of a new file, or delete them; with FILE alone, only count them",
	setup: func(flags *flag.FlagSet) action {
		var p pruner
		boxes := func(list *[]streaming.Box) func(string) error {
			return func(text string) error {
				box, err := parseBox(text)
				*list = append(*list, box)
				return err
			}
		}
		flags.Func("keep", "keep the chunks in a `BOX`, such as -8,0,-8:7,0,7; without -drop, all others go", boxes(&p.keep))
		flags.Func("drop", "remove the chunks in a `BOX`, but for those that -keep names", boxes(&p.drop))
		flags.Func("layer", "prune the layer of this `NAME`; needed if the file has several", func(name string) error {
			p.layers = append(p.layers, name)
			return nil
		})
		flags.BoolVar(&p.allLayers, "all-layers", false, "prune every layer")
		flags.BoolVar(&p.inPlace, "delete", false, "delete the chunks from FILE itself")
		return p.run
	},
}

type pruner struct {
	keep, drop         []streaming.Box
	layers             []string
	allLayers, inPlace bool
}

func (p *pruner) run(ctx context.Context, c *console, args []string) error {
	names := []string{"FILE"}
	if len(args) > 1 && !p.inPlace {
		names = append(names, "NEW")
	}
	switch err := wantArgs(args, names...); {
	case err != nil:
		return err
	case len(p.keep)+len(p.drop) == 0:
		return usagef("say which chunks with -keep or -drop")
	case p.allLayers && len(p.layers) > 0:
		return usagef("give -layer or -all-layers, not both")
	}
	var layers []store.LayerSummary
	err := reading(args[0], func(db *store.DB) (err error) {
		if layers, err = p.chosenLayers(ctx, db); err != nil || p.inPlace {
			return err
		}
		if len(args) == 2 {
			return db.Backup(ctx, args[1], c.progress("copying"))
		}
		if err = p.prune(ctx, c, db, layers, false); err == nil {
			c.printf("nothing was changed; name a NEW file, or give -delete\n")
		}
		return err
	})
	switch {
	case err != nil:
		return err
	case p.inPlace:
		return changing(args[0], func(db *store.DB) error { return p.prune(ctx, c, db, layers, true) })
	case len(args) == 2:
		return p.pruneCopy(ctx, c, args[1], layers)
	}
	return nil
}

// pruneCopy prunes a file that this command has just made, and removes it on failure.
func (p *pruner) pruneCopy(ctx context.Context, c *console, path string, layers []store.LayerSummary) error {
	err := changing(path, func(db *store.DB) error {
		if err := p.prune(ctx, c, db, layers, true); err != nil {
			return err
		}
		return db.Compact(ctx, c.progress("compacting"))
	})
	if err != nil {
		return errors.Join(err, os.Remove(path))
	}
	c.printf("wrote %s (%s)\n", path, fileSize(path))
	return nil
}

// chosenLayers does not guess among several: a coordinate may mean another place in each.
func (p *pruner) chosenLayers(ctx context.Context, db *store.DB) ([]store.LayerSummary, error) {
	summary, err := db.Summary(ctx)
	if err != nil || p.allLayers || (len(p.layers) == 0 && len(summary.Layers) < 2) {
		return summary.Layers, err
	}
	var names []string
	for _, l := range summary.Layers {
		names = append(names, l.Name)
	}
	if len(p.layers) == 0 {
		return nil, usagef("the file has the layers %q; choose with -layer or -all-layers", names)
	}
	for _, name := range p.layers {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("the file has no layer %q; it has %q", name, names)
		}
	}
	return slices.DeleteFunc(summary.Layers, func(l store.LayerSummary) bool { return !slices.Contains(p.layers, l.Name) }), nil
}

func (p *pruner) removes(pos streaming.Coord) bool {
	holds := func(b streaming.Box) bool { return b.Contains(pos) }
	return !slices.ContainsFunc(p.keep, holds) && (len(p.drop) == 0 || slices.ContainsFunc(p.drop, holds))
}

// prune counts the chunks that are to go, and deletes them if it is told to.
func (p *pruner) prune(ctx context.Context, c *console, db *store.DB, layers []store.LayerSummary, deleting bool) error {
	progress, done, total := c.progress("pruning"), 0, chunksIn(layers)
	verb := "would remove"
	if deleting {
		verb = "removed"
	}
	for _, l := range layers {
		var batch []streaming.Coord
		removed := 0
		finishBatch := func() (err error) {
			if deleting {
				_, err = db.Delete(ctx, l.Name, batch)
			}
			removed, batch = removed+len(batch), batch[:0]
			return err
		}
		for pos, err := range db.ListLayer(ctx, l.Name) {
			if err == nil && p.removes(pos) {
				if batch = append(batch, pos); len(batch) == pruneBatch {
					err = finishBatch()
				}
			}
			if err != nil {
				return err
			}
			done++
			progress(done, total)
		}
		if err := finishBatch(); err != nil {
			return err
		}
		c.printf("layer %q: %s %s, leaving %s\n", l.Name, verb, count(removed, "chunk"), count(l.Chunks-removed, "chunk"))
	}
	return nil
}
