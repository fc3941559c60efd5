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
	name: "copy-out", args: "-url URL | -dir FOLDER [-layer LAYER=WORLD]... WORLD NEW",
	about: "copy a world on NATS to a new file, as of one moment, even while its servers run",
	setup: func(flags *flag.FlagSet) action {
		f := declareClusterFlags(flags)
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
			if _, err := os.Stat(f.dir); f.dir != "" && err != nil {
				return err // starting a server would make the folder
			}
			return f.connected(func(conn *nats.Conn) error { return copyWorldsOut(ctx, c, conn, pairs, args[1]) })
		}
	},
}

// copyWorldsOut fills a draft beside path, so that a failure leaves no file that looks whole.
func copyWorldsOut(ctx context.Context, c *console, conn *nats.Conn, pairs []pairing, path string) (err error) {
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
	for _, p := range pairs {
		if err := copyWorldOut(ctx, conn, p.world, draft.Header(), draft.Layer(p.layer), c.progress("copying")); err != nil {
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
	return nil
}

func copyWorldOut(ctx context.Context, conn *nats.Conn, name string, h store.Header, to streaming.Store, progress store.Progress) error {
	info, err := cluster.Stat(ctx, conn, name) // Open alone would make a world that is missing
	if err != nil {
		return err
	}
	world, err := cluster.Open(ctx, conn, name, h.Grid(), h.WorldID)
	if err != nil {
		return err
	}
	defer world.Close() // it claims nothing, so it has nothing to report
	batches, done := batcher{to: to}, 0
	for record, err := range world.Records(ctx) {
		if err != nil {
			return err
		}
		if err := batches.add(ctx, record); err != nil {
			return err
		}
		done++
		progress(min(done, info.Messages), info.Messages)
	}
	return batches.flush(ctx)
}
