package options

import (
	"errors"
	"os"
	"strings"
	"testing"
)

func TestOutputsNeverReachTheWorldByAnyName(t *testing.T) {
	t.Chdir(t.TempDir())
	err := errors.Join(
		os.MkdirAll("home/region", 0o700), os.Mkdir("home2", 0o700),
		os.WriteFile("home/level.dat", nil, 0o600), os.WriteFile("home/icon.png", nil, 0o600),
		os.WriteFile("home/region/r.0.0.mca", nil, 0o600), os.WriteFile("model.png", nil, 0o600), os.WriteFile("w.png", nil, 0o600),
		os.Symlink("model.png", "soft.png"), os.Link("model.png", "hard.png"),
		os.Symlink("home/region", "door"), os.Symlink("home/new.png", "dangling.png"),
	)
	if err != nil {
		t.Skip("cannot make links here:", err)
	}
	for _, c := range []struct{ world, output, want string }{
		{"model.png", "model.png", "the world itself"},
		{"model.png", "home/../model.png", "the world itself"},
		{"model.png", "soft.png", "the world itself"},
		{"soft.png", "model.png", "the world itself"},
		{"model.png", "hard.png", "the world itself"},
		{"home", "home/icon.png", "in the world's folder"},
		{"home/", "door/new.png", "in the world's folder"},
		{"home", "door/../icon.png", "in the world's folder"},
		{"home", "dangling.png", "in the world's folder"},
		{"home/level.dat", "home/icon.png", "in the world's folder"},
		{"home/region/r.0.0.mca", "home/region/r.0.1.MCA", "part of a world"},
		{"", "w.png", "the -weights file"},
		{"", "home", "a folder or a device"},
		{"", "nowhere/a.png", "there is no folder"},
		{"home", "home2/a.png", ""},
		{"model.png", "beside.png", ""},
	} {
		for _, flag := range []string{"-save", "-screenshot"} {
			o, err := Parse([]string{"-weights", "w.png", flag, c.output})
			if err != nil {
				t.Fatal(err)
			}
			o.World = c.world
			if err := o.CheckOutputs(); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
				t.Errorf("-world %s %s %s: got %v, want %q", c.world, flag, c.output, err, c.want)
			}
		}
	}
}

func TestScreenshotMustBeAPNGOfItsOwn(t *testing.T) {
	t.Chdir(t.TempDir())
	for args, want := range map[string]string{"-save a.png -screenshot ./a.png": "the -save file", "-screenshot a.jpg": "end its name in .png"} {
		o, err := Parse(strings.Fields(args))
		if err = errors.Join(err, o.CheckOutputs()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
}
