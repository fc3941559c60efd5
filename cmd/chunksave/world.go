package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/cluster"
)

// readWorld passes each record of a world on NATS to use. The world must have the grid and ID of like.
// If any is damaged, it lists them all, and fails.
func readWorld(ctx context.Context, c *console, conn *nats.Conn, name string, like cluster.Info, job string, use func(streaming.Record) error) error {
	info, err := cluster.Stat(ctx, conn, name) // Open alone would make a world that is missing
	if err != nil {
		return err
	}
	world, err := cluster.Open(ctx, conn, name, like.Grid, like.WorldID, cluster.WithLogger(c.logger()))
	if err != nil {
		return err
	}
	defer world.Close() // it claims nothing, so it has nothing to report
	var first error
	progress, done, damaged := c.progress(job), 0, 0
	for record, err := range world.Records(ctx) {
		switch {
		case errors.Is(err, streaming.ErrCorrupt):
			c.printf("damaged: %v\n", err)
			if damaged == 0 {
				first = err
			}
			damaged++
		case err != nil:
			return err
		default:
			if err := use(record); err != nil {
				return err
			}
		}
		done++
		progress(min(done, info.Messages), info.Messages)
	}
	if damaged > 0 {
		return fmt.Errorf("damage in %s, first in %w\n%s", count(damaged, "place"), first, waysOut)
	}
	return nil
}

const waysOut = "If a disk of NATS is failing, mend that and try again. Otherwise restore a backup, " +
	"or give up what is damaged with chunksave verify -accept-loss."

func verifyWorld(ctx context.Context, c *console, conn *nats.Conn, name string) error {
	info, err := cluster.Stat(ctx, conn, name)
	if err != nil {
		return err
	}
	chunks := map[streaming.Coord]struct{}{}
	err = readWorld(ctx, c, conn, name, info, "checking", func(r streaming.Record) error {
		chunks[r.Pos] = struct{}{}
		return nil
	})
	if err == nil {
		c.printf("world %q is sound: %s\n", name, count(len(chunks), "chunk"))
	}
	return err
}

func acceptLoss(ctx context.Context, c *console, conn *nats.Conn, name string) error {
	lost, err := cluster.AcceptLoss(ctx, conn, name)
	if err != nil {
		return err
	}
	slices.SortFunc(lost, func(a, b streaming.Coord) int { return strings.Compare(a.String(), b.String()) })
	for _, pos := range lost {
		c.printf("given up: chunk %v\n", pos)
	}
	c.printf("gave up the last save of %s in world %q; restart its servers\n", count(len(lost), "chunk"), name)
	return nil
}
