package main

import (
	"bytes"
	"image"
	"image/color"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/chunkstream/chunkstream/internal/samples"
)

func TestDefaultViewIsFramedUprightAndNotMirrored(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	// Seen from the front: a red post on the left, and a blue one on the right with a green cap.
	writeVox(t, filepath.Join(dir, "posts.vox"), 90, func(x, y, z int) byte {
		switch {
		case y > 10 || x > 10 && x < 80:
			return 0
		case x <= 10:
			return red
		case z < 70:
			return blue
		}
		return green
	})
	img := newDesktop(t, dir).screenshot("-world posts.vox -size 240x180")
	if size := img.Bounds().Size(); size != image.Pt(240, 180) {
		t.Fatalf("the picture is %v", size)
	}
	var extent [blue + 1]image.Rectangle
	for i := range 240 * 180 {
		x, y := i%240, i/240
		h := hue(img.At(x, y))
		extent[h] = extent[h].Union(image.Rect(x, y, x+1, y+1))
	}
	all := extent[red].Union(extent[green]).Union(extent[blue])
	if !all.In(img.Bounds().Inset(2)) || all.Dy() < 120 || extent[red].Empty() || extent[green].Empty() ||
		extent[red].Max.X > extent[blue].Min.X || extent[green].Min.Y >= extent[blue].Min.Y {
		t.Errorf("red is at %v, green at %v and blue at %v", extent[red], extent[green], extent[blue])
	}
}

func TestScreenshotDoesNotDependOnHowItStreamed(t *testing.T) {
	t.Parallel()
	d := newDesktop(t, t.TempDir())
	must(t, os.WriteFile(filepath.Join(d.dir, "w.json"), []byte(`{"distance": 0, "direction": 5}`), 0o600))
	const view = "-radius 2 -levels 1 -camera 0.3,30,0.7,10,-30 "
	want := d.screenshot(view)
	for _, args := range []string{"-workers 0 -budget 1", "-workers 4 -budget 1000 -slots modular -weights w.json"} {
		if !reflect.DeepEqual(d.screenshot(view+args), want) {
			t.Errorf("%s changed the picture", args)
		}
	}
	if reflect.DeepEqual(d.screenshot(view+"-seed 2"), want) || reflect.DeepEqual(d.screenshot(view+"-render-scale 0.5"), want) {
		t.Error("the seed or the render scale changed nothing")
	}
}

func TestTourEndsWithTheFirstPicture(t *testing.T) {
	t.Parallel()
	d := newDesktop(t, withCake(t))
	if !reflect.DeepEqual(d.screenshot("-world cake.vox -fly"), d.screenshot("-world cake.vox")) {
		t.Error("the pictures differ")
	}
}

func TestScreenshotOfADamagedWorldNamesTheChunks(t *testing.T) {
	t.Parallel()
	region, err := os.ReadFile(samples.Path(t, "anvil/prismarine-1.17.1/region/r.0.0.mca"))
	must(t, err)
	// The table's third entry gives the sector of column (2, 0), whose data follows five bytes of header.
	sector := int(region[8])<<16 | int(region[9])<<8 | int(region[10])
	copy(region[sector*4096+5:], bytes.Repeat([]byte{0xff}, 16))
	d := newDesktop(t, t.TempDir())
	must(t, os.WriteFile(filepath.Join(d.dir, "r.0.0.mca"), region, 0o600))
	d.launch("-world r.0.0.mca -levels 1 -radius 2 -screenshot shot.png").fails(exitFailed, "keep failing to load: (1, 0, 0), (1, 1, 0)")
	if _, err := os.Stat(filepath.Join(d.dir, "shot.png")); err == nil {
		t.Error("a picture with holes was written")
	}

	w := d.open("-world r.0.0.mca -levels 1 -radius 2")
	w.untilState("stalled")
	w.until("the failure is on screen", w.showsAlert)
}

func TestWhatOnlyADisplayRevealsGetsOneLineToo(t *testing.T) {
	t.Parallel()
	d := newDesktop(t, withCake(t))
	launch(t, d.dir, nil, "-save", "new").fails(exitFailed, "no display: DISPLAY is not set")
	d.launch("-save new", "MESA_GL_VERSION_OVERRIDE=3.3").fails(exitFailed, "no OpenGL 4.1")
	d.launch("-save new -radius 100").fails(exitFailed, "-radius 100: too large to draw")
	d.launch("-save new -camera 1e30,0,0,0,0").fails(exitFailed, "the camera is too far out")
	if _, err := os.Stat(filepath.Join(d.dir, "new")); err == nil {
		t.Error("a run that never started left a save file")
	}
	d.screenshot("-world cake.vox -save edits")
	d.launch("-save edits").fails(exitFailed, "another world")
	d.launch("-save shot.png").fails(exitFailed, "not a chunkstream save file")
}

func (w *window) showsAlert() bool {
	img := w.picture()
	return count(img, img.Rect, func(c color.Color) bool { return c == color.RGBA{0x96, 0x14, 0x14, 0xff} }) > 2000
}

func TestFarViewDoesNotDependOnHowItStreamedAndSeesFurther(t *testing.T) {
	t.Parallel()
	d := newDesktop(t, t.TempDir())
	const view = "-radius 2 -camera 0.3,200,0.7,10,-60 "
	want := d.screenshot(view + "-levels 4 -workers 0 -budget 3")
	if !reflect.DeepEqual(d.screenshot(view+"-levels 4 -workers 4 -budget 1000"), want) {
		t.Error("the budget and the workers changed the picture")
	}
	if n := differences(want, d.screenshot(view+"-levels 1"), want.Bounds()); n < 160*120/2 {
		t.Errorf("only %d pixels differ from the sky that one level shows", n)
	}
}

func TestScreenshotFromFarAboveAMinecraftWorldSaysThatNothingIsWithinTheRadius(t *testing.T) {
	t.Parallel()
	d := newDesktop(t, t.TempDir())
	must(t, os.Symlink(samples.Path(t, "anvil/go-mc-1.18"), filepath.Join(d.dir, "world")))
	out := d.launch("-world world -camera 0,700,0,0,-90 -levels 1 -size 16x16 -screenshot shot.png").succeeds().stdout.String()
	if !strings.Contains(out, "Nothing is within the radius of 320 voxels") {
		t.Errorf("printed %q", out)
	}
}
