// Package options reads and checks the demo's command line.
package options

import (
	"errors"
	"flag"
	"fmt"
	"image"
	"io"
	"runtime"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/cmd/internal/game"
	"github.com/chunkstream/chunkstream/streaming/lod"
)

// DefaultSeed gives the terrain that is shown with no flags.
const DefaultSeed = 1

// Options is a checked command line. An empty path or address means none.
type Options struct {
	World string
	Seed  int64
	// Highlands chooses the terrain with high ranges.
	Highlands bool
	// Game has every setting but the world, the sink and the weights.
	Game    game.Config
	Weights string

	Size image.Point
	// RenderScale is the scene's size over the window's, or 0 to suit the driver.
	RenderScale float64
	// Hour is the time of day, from 0 to 24, or nil for the renderer's own light.
	Hour *float64
	// Plain draws every voxel as an opaque cube, and Tint colours each level of detail.
	Plain, Tint bool
	Screenshot  string
	Fly         bool
	HTTP        string

	Help, Version bool
}

// Parse reads the arguments after the program's name. It touches no file. An
// error is one line that names the flag.
func Parse(args []string) (Options, error) {
	o := defaults()
	var refused error
	set := flag.NewFlagSet("demo", flag.ContinueOnError)
	set.SetOutput(io.Discard)
	for _, f := range o.flags() {
		parse := func(text string) error {
			err := f.parse(text)
			if err != nil {
				refused = fmt.Errorf("-%s %q: %w", f.name, text, err)
			}
			return err
		}
		if f.arg == "" {
			set.BoolFunc(f.name, f.help, parse)
		} else {
			set.Func(f.name, f.help, parse)
		}
	}
	err := set.Parse(args)
	switch {
	case errors.Is(err, flag.ErrHelp):
		o.Help = true
	case refused != nil:
		return o, refused
	case err != nil:
		return o, o.reword(err)
	case set.NArg() > 0 && o.World == "":
		return o, fmt.Errorf("unexpected argument %q; to open a world, put -world before it", set.Arg(0))
	case set.NArg() > 0:
		return o, fmt.Errorf("unexpected argument %q; put quotes around a value that has spaces", set.Arg(0))
	case o.Game.Modular && o.Game.Levels > 1:
		return o, errors.New("-slots modular needs -levels 1: several levels of detail have no slots to choose")
	}
	return o, nil
}

func defaults() Options {
	return Options{
		Seed: DefaultSeed,
		Size: image.Pt(1280, 720),
		Game: game.Config{Workers: min(max(runtime.GOMAXPROCS(0)-1, 2), 8)},
	}
}

// reword adds what to do to the flag package's errors.
func (o *Options) reword(err error) error {
	name, unknown := strings.CutPrefix(err.Error(), "flag provided but not defined: -")
	for _, f := range o.flags() {
		lower := strings.ToLower(name)
		if unknown && (levenshtein.ComputeDistance(lower, f.name) <= len(f.name)/3+len(f.name)%3/2 || strings.HasSuffix(f.name, "-"+lower)) {
			return fmt.Errorf("unknown flag -%s; did you mean -%s?", name, f.name)
		}
		if err.Error() == "flag needs an argument: -"+f.name {
			return fmt.Errorf("-%s needs a value: -%s %s", f.name, f.name, f.arg)
		}
	}
	if unknown {
		return fmt.Errorf("unknown flag -%s; -h lists the flags", name)
	}
	return fmt.Errorf("%w; -h lists the flags", err)
}

// definition is one flag. One without an arg is a switch.
type definition struct {
	name, arg, help string
	parse           func(string) error
}

func (o *Options) flags() []definition {
	g := &o.Game
	return []definition{
		{"world", "FILE", "a MagicaVoxel file, or a Minecraft Java world: its folder,\nits region folder or one .mca file (default: endless terrain)", path(&o.World)},
		{"seed", "N", fmt.Sprintf("the terrain's seed (default %d)", o.Seed), seed(&o.Seed)},
		{"landscape", "hills|highlands", "the terrain: hills up to 160 voxels high, or ranges up to\n2,000 (default hills)", either(&o.Highlands, "hills", "highlands")},
		{"save", "FILE", "keep edits in this file; the world's own is never written", path(&g.Save)},
		{"camera", "x,y,z,yaw,pitch", "where to start, in voxels and degrees; y is up, and yaw 0\nlooks along -z (default: with the world in view)", func(text string) error {
			g.Camera = new(camera.Camera)
			return parseCamera(text, g.Camera)
		}},
		{"fly", "", "fly a fixed tour, which ends where it began", toggle(&o.Fly)},
		{"walk", "", "start on foot", toggle(&g.Walk)},
		{"time", "HH:MM", "the time of day, such as 17:45 (default: a high sun)", hour(&o.Hour)},
		{"levels", "N", "levels of detail; each sees twice as far as the last (default:\n7 for terrain, or as many as a world from a file needs)", whole(&g.Levels, 1, lod.MaxLevels)},
		{"radius", "N", fmt.Sprintf("view distance at each level, in chunks of 32 voxels (default:\n%d; with one level %d, or all of a small scene)", game.LayeredRadius, game.LandscapeRadius), func(text string) error {
			g.Radius = new(int)
			return whole(g.Radius, 0, maxRadius)(text)
		}},
		{"round", "", "load a ball of chunks instead of a box: about half as many", toggle(&g.Round)},
		{"budget", "N", fmt.Sprintf("chunks made resident each frame; empty and solid ones are\nfree (default %d, or %d with one level)", game.LayeredBudget, game.SingleBudget), whole(&g.Budget, 1, maxBudget)},
		{"workers", "N", fmt.Sprintf("goroutines that load; 0 loads within the frame (default %d)", g.Workers), whole(&g.Workers, 0, maxWorkers)},
		{"slots", "modular|lru", "which chunk gives up its slot to a new one (default lru);\nmodular means one level", either(&g.Modular, "lru", "modular")},
		{"cache", "DIR", "where the coarse levels of a world from a file are kept\n(default: your cache folder)", path(&g.Cache)},
		{"weights", "FILE", "JSON weights for the order of loading: distance, direction,\nlod, visibility", path(&o.Weights)},
		{"size", "WxH", fmt.Sprintf("size of the window or the screenshot (default %dx%d)", o.Size.X, o.Size.Y), size(&o.Size)},
		{"render-scale", "S|auto", "draw the scene at S times that size: 0.5 is faster, 2 smoother\n(default auto: 1, but less in a window with no GPU)", scale(&o.RenderScale)},
		{"plain", "", "draw water, glass, lamps and plants as plain opaque cubes", toggle(&o.Plain)},
		{"tint", "", "give each level of detail a colour of its own", toggle(&o.Tint)},
		{"screenshot", "FILE.png", "stream until idle, write the scene and exit", path(&o.Screenshot)},
		{"http", "127.0.0.1:PORT", "serve the live diagnostics page; port 0 picks a free one", address(&o.HTTP)},
		{"version", "", "print the version and exit", toggle(&o.Version)},
	}
}
