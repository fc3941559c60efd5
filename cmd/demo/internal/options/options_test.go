package options

import (
	"image"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/cmd/internal/game"
	"github.com/chunkstream/chunkstream/streaming"
)

func TestEveryFlagReachesItsOption(t *testing.T) {
	got, err := Parse([]string{
		"-world", "a b.vox", "-save=e", "--camera", "1, -2.5,3,270,-30", "-fly", "-radius", "0", "-budget", "9", "-workers", "0",
		"-slots", "Modular", "-weights", "w", "-size", "64X48", "-render-scale", "0.5", "-screenshot", "s.png", "-http", "8080", "-version",
	})
	want := Options{
		World: "a b.vox", Seed: 1, Weights: "w", Size: image.Pt(64, 48), RenderScale: 0.5, Screenshot: "s.png", Fly: true,
		HTTP: "127.0.0.1:8080", Version: true,
		Game: game.Config{
			Camera: &camera.Camera{Pos: streaming.Vec3{X: 1, Y: -2.5, Z: 3}, Yaw: -90, Pitch: -30},
			Radius: new(0), Budget: 9, Modular: true, Save: "e",
		},
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
	got, err = Parse(strings.Fields("-seed -7 -landscape Highlands -levels 5 -round -walk -time 17:45 -plain -tint -cache c"))
	want = defaults()
	want.Seed, want.Highlands, want.Hour, want.Plain, want.Tint = -7, true, new(17.75), true, true
	want.Game.Levels, want.Game.Round, want.Game.Walk, want.Game.Cache = 5, true, true, "c"
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestPageStaysOnLoopbackUnlessAHostIsNamed(t *testing.T) {
	for text, want := range map[string]string{":80": "127.0.0.1:80", "0": "127.0.0.1:0", "[::1]:80": "[::1]:80", "localhost:80": "localhost:80"} {
		if got, err := Parse([]string{"-http", text}); err != nil || got.HTTP != want {
			t.Errorf("%s: got %q, %v", text, got.HTTP, err)
		}
	}
}

func TestBadFlagIsNamedWithWhatToDo(t *testing.T) {
	for args, want := range map[string]string{
		"-wrold a":                 "unknown flag -wrold; did you mean -world?",
		"-scale 1":                 "did you mean -render-scale?",
		"-banana":                  "unknown flag -banana; -h lists the flags",
		"-size":                    "-size needs a value: -size WxH",
		"castle.vox":               "put -world before it",
		"-world my castle.vox":     "put quotes around",
		"-world=":                  "the path is empty",
		"-seed x":                  `-seed "x": want a whole number`,
		"-radius -1":               `-radius "-1": want a whole number from 0`,
		"-radius 99999999999":      "want a whole number from 0",
		"-budget 0":                "want a whole number from 1",
		"-workers -1":              "want a whole number from 0",
		"-slots fifo":              "want modular or lru",
		"-size 640":                "want WxH",
		"-size 0x10":               "want WxH",
		"-size 99999x10":           "want WxH",
		"-camera 1,2,3":            "want five numbers",
		"-camera 1,NaN,3,0,0":      `y is "NaN"`,
		"-camera 1,2,3,0,120":      "pitch is 120",
		"-render-scale NaN":        "from 0.1 to 2",
		"-render-scale 0":          "from 0.1 to 2",
		"-http localhost":          "want an address and a port",
		"-http :70000":             "want an address and a port",
		"-levels 0":                "want a whole number from 1 to 16",
		"-levels 2 -slots modular": "-slots modular needs -levels 1",
		"-landscape alps":          "want highlands or hills",
		"-time 24:01":              "want a time from 0:00 to 24:00",
		"-time 7:60":               "want a time",
		"-time NaN":                "want a time",
		"-fly=maybe":               "takes no value",
	} {
		if _, err := Parse(strings.Fields(args)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
}

func TestHelpAndTheManualListEveryFlag(t *testing.T) {
	if o, err := Parse([]string{"--help"}); err != nil || !o.Help {
		t.Errorf("--help gave %+v, %v", o, err)
	}
	manual, err := os.ReadFile("../../../../docs/demo.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range new(Options).flags() {
		if !strings.Contains(Usage(), "\n  -"+f.name+" ") || !strings.Contains(string(manual), "| `-"+f.name) {
			t.Errorf("-%s is missing", f.name)
		}
	}
}
