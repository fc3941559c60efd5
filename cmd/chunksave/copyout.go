package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/nats-io/nats.go"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/cluster"
	"github.com/chunkstream/chunkstream/streaming/store"
)

var copyOut = command{
	name: "copy-out", args: "-url URL | -dir FOLDER [-layer LAYER=WORLD]... [-partial] WORLD NEW",
	about: "copy a world on NATS to a new file, as of one moment, even while its servers run",
	setup: func(flags *flag.FlagSet) action {
		f := declareClusterFlags(flags)
		partial := flags.Bool("partial", false, "write the file even if chunks are damaged, without them; the exit status is still 1")
		return func(ctx context.Context, c *console, args []string) error {
			if err := wantArgs(args, "WORLD", "NEW"); err != nil {
				return err
			}
			pairs, err := f.pairings(args[0])
			if err != nil {
				return err
			}
			if _, err := os.Lstat(args[1]); err == nil {
				return fmt.Errorf("%s: %w; choose a new path", args[1], fs.ErrExist)
			}
			return f.connectedToExisting(c, func(conn *nats.Conn) error { return copyWorldsOut(ctx, c, conn, pairs, args[1], *partial) })
		}
	},
}

// copyWorldsOut fills a draft beside path, so that a failure leaves no file that looks whole.
func copyWorldsOut(ctx context.Context, c *console, conn *nats.Conn, pairs []pairing, path string, partial bool) (err error) {
	first, err := cluster.Stat(ctx, conn, pairs[0].world)
	if err != nil {
		return err
	}
	folder, err := os.MkdirTemp(filepath.Dir(path), ".chunkstream-*.tmp")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	draft, err := store.Open(filepath.Join(folder, "draft.save"), first.Grid, first.WorldID)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, draft.Close()) }()
	var damage error
	for _, p := range pairs {
		batches := batcher{to: draft.Layer(p.layer)}
		add := func(r streaming.Record) error { return batches.add(ctx, r) }
		err := readWorld(ctx, c, conn, p.world, first, "copying", add)
		if partial && errors.Is(err, streaming.ErrCorrupt) {
			damage = fmt.Errorf("%s is not whole: %w", path, err)
		} else if err != nil {
			return err
		}
		if err := batches.flush(ctx); err != nil {
			return err
		}
	}
	summary, err := draft.Summary(ctx)
	if err != nil {
		return err
	}
	if err := draft.Backup(ctx, path, c.progress("writing")); err != nil {
		return err
	}
	c.printf("wrote %s with %s (%s)\n", path, count(chunksIn(summary.Layers), "chunk"), fileSize(path))
	return damage
}
