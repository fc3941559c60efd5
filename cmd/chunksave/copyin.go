package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strconv"

	"github.com/nats-io/nats.go"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/cluster"
	"github.com/chunkstream/chunkstream/streaming/store"
)

var copyIn = command{
	name: "copy-in", args: "-url URL | -dir FOLDER [-layer LAYER=WORLD]... [-overwrite] FILE WORLD",
	about: "copy the file into a world that servers share on NATS",
	setup: func(flags *flag.FlagSet) action {
		job := &copyInJob{clusterFlags: declareClusterFlags(flags)}
		flags.BoolVar(&job.overwrite, "overwrite", false, "copy into a world that has chunks, replacing those that the file has too")
		flags.Func("area-size", "an area's extent in chunks as `X,Y,Z`, for a new world (default 16,16,16)", func(text string) error {
			v, ok := parseTriple(text, func(s string) (uint64, error) { return strconv.ParseUint(s, 10, 31) })
			if !ok {
				return errors.New("want three whole numbers that are not negative, such as 16,0,16")
			}
			job.options = append(job.options, cluster.WithAreaSize(streaming.Coord{X: int32(v[0]), Y: int32(v[1]), Z: int32(v[2])}))
			return nil
		})
		replicas := flags.Int("replicas", 0, "the `number` of nodes that keep a new world (default 3 on a cluster, or 1)")
		return func(ctx context.Context, c *console, args []string) (err error) {
			if err := wantArgs(args, "FILE", "WORLD"); err != nil {
				return err
			}
			if job.pairs, err = job.pairings(args[1]); err != nil {
				return err
			}
			if *replicas != 0 {
				job.options = append(job.options, cluster.WithReplicas(*replicas))
			}
			job.options = append(job.options, cluster.WithLogger(c.logger()))
			job.path = args[0]
			return reading(job.path, func(file *store.DB) error { return job.run(ctx, c, file) })
		}
	},
}

type copyInJob struct {
	*clusterFlags
	path      string
	pairs     []pairing
	overwrite bool
	options   []cluster.Option
}

func (j *copyInJob) run(ctx context.Context, c *console, file *store.DB) error {
	sizes, err := j.layerSizes(ctx, file)
	if err != nil {
		return err
	}
	return j.connected(c, func(conn *nats.Conn) (err error) {
		// Every world is checked before a chunk is copied to any.
		var worlds []*cluster.DB
		defer func() {
			for _, world := range worlds {
				err = errors.Join(err, world.Close())
			}
		}()
		for _, p := range j.pairs {
			world, err := cluster.Open(ctx, conn, p.world, file.Header().Grid(), file.Header().WorldID, j.options...)
			if err != nil {
				return err
			}
			worlds = append(worlds, world)
			if err := j.mayFill(ctx, world, p.world); err != nil {
				return err
			}
		}
		for i, p := range j.pairs {
			if err := copyLayerIn(ctx, file, p.layer, worlds[i], sizes[p.layer], c.progress("copying")); err != nil {
				return fmt.Errorf("%w; the world may hold a part of the file, so repeat with -overwrite once that is mended", err)
			}
			c.printf("copied %s from %s to world %q\n", count(sizes[p.layer], "chunk"), p.place(j.path), p.world)
		}
		return nil
	})
}

// layerSizes counts each layer's chunks, and makes sure that none is left out by mistake.
func (j *copyInJob) layerSizes(ctx context.Context, file *store.DB) (map[string]int, error) {
	summary, err := file.Summary(ctx)
	if err != nil {
		return nil, err
	}
	sizes := map[string]int{}
	for _, l := range summary.Layers {
		if _, named := j.layers[l.Name]; l.Name != "" && !named {
			return nil, usagef("%s has a layer %q; give it a world with -layer %q, or leave it out with -layer %q", j.path, l.Name, l.Name+"=WORLD", l.Name+"=")
		}
		sizes[l.Name] = l.Chunks
	}
	if i := slices.IndexFunc(j.pairs, func(p pairing) bool { return p.layer != "" && sizes[p.layer] == 0 }); i >= 0 {
		return nil, usagef("%s has no layer %q", j.path, j.pairs[i].layer)
	}
	return sizes, nil
}

func (j *copyInJob) mayFill(ctx context.Context, world *cluster.DB, name string) error {
	if j.overwrite {
		return nil
	}
	for _, err := range world.List(ctx) {
		if err != nil {
			return err
		}
		return fmt.Errorf("world %q has chunks already; choose another name, or replace them with -overwrite", name)
	}
	return nil
}

func copyLayerIn(ctx context.Context, file *store.DB, layer string, world *cluster.DB, total int, progress store.Progress) error {
	batches, done := batcher{to: world}, 0
	for pos, err := range file.ListLayer(ctx, layer) {
		if err != nil {
			return err
		}
		data, _, err := file.Layer(layer).Load(ctx, pos)
		if err != nil {
			return err
		}
		if err := world.Claim(ctx, pos); err != nil {
			return err
		}
		if err := batches.add(ctx, streaming.Record{Pos: pos, Data: data}); err != nil {
			return err
		}
		done++
		progress(done, total)
	}
	return batches.flush(ctx)
}
