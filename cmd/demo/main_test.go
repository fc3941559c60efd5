package main

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"image/color"
	"image/png"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// asDemo makes the test binary run as the command, so that it has the tests' race detector.
const asDemo = "CHUNKSTREAM_TEST_AS_DEMO"

// patience only ends a test that has failed: a passing one waits for conditions.
const patience = 2 * time.Minute

func TestMain(m *testing.M) {
	if os.Getenv(asDemo) != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

// output is a stream of a running process.
type output struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// process is a run of the demo.
type process struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdout, stderr output
	done           chan struct{}
}

// launch starts the demo in dir, with no display unless env names one.
func launch(t *testing.T, dir string, env []string, args ...string) *process {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	p := &process{t: t, cmd: exec.CommandContext(t.Context(), self, args...), done: make(chan struct{})}
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr = dir, &p.stdout, &p.stderr
	p.cmd.Env = append(append(os.Environ(), asDemo+"=1", "DISPLAY=", "GORACE=atexit_sleep_ms=0", "TMPDIR="+dir, "LP_NUM_THREADS=1"), env...)
	must(t, p.cmd.Start())
	go func() {
		defer close(p.done)
		_ = p.cmd.Wait() // wait reads the exit code
	}()
	t.Cleanup(func() {
		if <-p.done; t.Failed() {
			t.Logf("demo %s\n%s%s", strings.Join(args, " "), &p.stdout, &p.stderr)
		}
	})
	return p
}

func (p *process) wait() (code int) {
	p.t.Helper()
	select {
	case <-p.done:
	case <-time.After(patience):
		p.t.Fatal("the demo did not exit")
	}
	return p.cmd.ProcessState.ExitCode()
}

// succeeds waits for a clean exit.
func (p *process) succeeds() *process {
	p.t.Helper()
	if code := p.wait(); code != 0 || p.stderr.String() != "" {
		p.t.Fatalf("exit code %d", code)
	}
	return p
}

// fails waits for an exit with this code and one line that holds want.
func (p *process) fails(code int, want string) {
	p.t.Helper()
	got := p.wait()
	if line := p.stderr.String(); got != code || strings.Count(line, "\n") != 1 || !strings.HasPrefix(line, "demo: ") || !strings.Contains(line, want) {
		p.t.Errorf("exit code %d and %q; want %d and one line with %q", got, line, code, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// The colours of the voxels that writeVox is given, from 1.
const red, green, blue = 1, 2, 3

// writeVox writes a model of side³ voxels, in MagicaVoxel's axes: z is up and y leads away from the front.
func writeVox(t *testing.T, path string, side int, at func(x, y, z int) byte) {
	t.Helper()
	var voxels []byte
	for i := range side * side * side {
		if x, y, z := i%side, i/side%side, i/side/side; at(x, y, z) != 0 {
			voxels = append(voxels, byte(x), byte(y), byte(z), at(x, y, z))
		}
	}
	ints := func(values ...int) (b []byte) {
		for _, v := range values {
			b = binary.LittleEndian.AppendUint32(b, uint32(v))
		}
		return b
	}
	join := func(parts ...[]byte) []byte { return bytes.Join(parts, nil) }
	chunk := func(id string, content []byte) []byte { return join([]byte(id), ints(len(content), 0), content) }
	palette := make([]byte, 256*4)
	copy(palette, []byte{230, 0, 0, 255, 0, 230, 0, 255, 0, 0, 230, 255})
	children := join(chunk("SIZE", ints(side, side, side)), chunk("XYZI", join(ints(len(voxels)/4), voxels)), chunk("RGBA", palette))
	must(t, os.WriteFile(path, join([]byte("VOX "), ints(150), []byte("MAIN"), ints(0, len(children)), children), 0o600))
}

// withCake returns a folder that holds cake.vox: a red block with green icing one voxel
// thick. Its top is at y = 0 and spans x and z from -20 to 20, over four chunks.
func withCake(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	writeVox(t, filepath.Join(dir, "cake.vox"), 40, func(_, _, z int) byte {
		switch {
		case z < 19:
			return red
		case z == 19:
			return green
		}
		return 0
	})
	return dir
}

// hue returns red, green or blue for a pixel of a fixture in any light, and 0 for the sky or a panel.
func hue(c color.Color) int {
	r, g, b, _ := c.RGBA()
	switch {
	case r > 3*g && r > 3*b:
		return red
	case g > 3*r && g > 3*b:
		return green
	case b > 3*r && b > 3*g:
		return blue
	}
	return 0
}

func readPNG(t *testing.T, path string) image.Image {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	img, err := png.Decode(bytes.NewReader(data))
	must(t, err)
	return img
}

func TestHelpAndVersionNeedNoDisplay(t *testing.T) {
	t.Parallel()
	for flag, want := range map[string]string{"-h": "-screenshot FILE.png", "--help": "Left click", "-version": "demo "} {
		if got := launch(t, t.TempDir(), nil, flag).succeeds().stdout.String(); !strings.Contains(got, want) {
			t.Errorf("%s printed %q", flag, got)
		}
	}
}

func TestBadInputGetsOneLineAndChangesNoFile(t *testing.T) {
	t.Parallel()
	dir := withCake(t)
	cake, err := os.ReadFile(filepath.Join(dir, "cake.vox"))
	must(t, err)
	must(t, errors.Join(
		os.WriteFile(filepath.Join(dir, "cut.vox"), cake[:100], 0o600),
		os.WriteFile(filepath.Join(dir, "w.json"), []byte(`{"lod": 1, "Lod": 2}`), 0o600),
	))
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer taken.Close()

	launch(t, dir, nil, "-raduis", "3").fails(exitUsage, "did you mean -radius?")
	launch(t, dir, nil, "-size", "big").fails(exitUsage, "want WxH")
	for args, want := range map[string]string{
		"-world gone.vox -save new":              "gone.vox: ",
		"-world cut.vox":                         "cut.vox: ",
		"-world w.json":                          "w.json: ",
		"-weights w.json":                        `w.json:1:12: duplicate key "Lod"`,
		"-weights gone.json":                     "gone.json: ",
		"-world cake.vox -save cake.vox":         "the world itself",
		"-world cake.vox -screenshot ./cake.vox": "the world itself",
		"-screenshot out/a.png":                  "there is no folder",
		"-http " + taken.Addr().String():         "picks a free port",
	} {
		launch(t, dir, nil, strings.Fields(args)...).fails(exitFailed, want)
	}
	after, _ := os.ReadFile(filepath.Join(dir, "cake.vox"))
	if files, _ := os.ReadDir(dir); len(files) != 3 || !bytes.Equal(after, cake) {
		t.Errorf("the folder changed: %v", files)
	}
}
