//go:build unix || windows

package store

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
)

// A test that needs a process of its own runs itself again, with these set.
const (
	childPathVar = "STORE_TEST_CHILD_PATH"
	childArgVar  = "STORE_TEST_CHILD_ARG"
)

// inChild returns what the parent passed, if this process is a child.
func inChild() (path string, arg int, ok bool) {
	path, ok = os.LookupEnv(childPathVar)
	arg, _ = strconv.Atoi(os.Getenv(childArgVar))
	return path, arg, ok
}

func childCommand(t *testing.T, path string, arg int) *exec.Cmd {
	self, err := os.Executable()
	must(t, err)
	cmd := exec.CommandContext(t.Context(), self, "-test.run=^"+t.Name()+"$", "-test.timeout=2m")
	cmd.Env = append(os.Environ(), childPathVar+"="+path, childArgVar+"="+strconv.Itoa(arg))
	return cmd
}

// child is a process that reports what it does, a line at a time.
type child struct {
	t     *testing.T
	cmd   *exec.Cmd
	out   *bufio.Scanner
	lines []string
}

func startChild(t *testing.T, path string, arg int) *child {
	cmd := childCommand(t, path, arg)
	out, err := cmd.StdoutPipe()
	must(t, err)
	cmd.Stderr = cmd.Stdout
	_, err = cmd.StdinPipe() // closed when the parent ends, however it ends
	must(t, err)
	must(t, cmd.Start())
	return &child{t: t, cmd: cmd, out: bufio.NewScanner(out)}
}

func (c *child) waitFor(prefix string) {
	c.t.Helper()
	for c.out.Scan() {
		if c.lines = append(c.lines, c.out.Text()); strings.HasPrefix(c.out.Text(), prefix) {
			return
		}
	}
	c.t.Fatalf("the child ended before %q:\n%s", prefix, strings.Join(c.lines, "\n"))
}

// kill sends SIGKILL, and returns all that the child said.
func (c *child) kill() []string {
	c.t.Helper()
	must(c.t, c.cmd.Process.Kill())
	for c.out.Scan() {
		c.lines = append(c.lines, c.out.Text())
	}
	err := c.cmd.Wait()
	if said := strings.Join(c.lines, "\n"); err == nil || strings.Contains(said, "FAIL") || strings.Contains(said, "goroutine ") || strings.Contains(said, "DATA RACE") {
		c.t.Fatalf("the child went wrong by itself (%v):\n%s", err, said)
	}
	return c.lines
}

func TestFlushedEditsSurviveKill9(t *testing.T) {
	coords := cube(2)[:100]
	if path, _, ok := inChild(); ok {
		g := newGame(t, 2, streaming.Config[int]{Store: open(t, path), Workers: 2})
		g.settle()
		for i, c := range coords {
			g.set(c, 1+i)
		}
		must(t, g.Flush(t.Context()))
		fmt.Println("flushed")
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	path := tempPath(t)
	c := startChild(t, path, 0)
	c.waitFor("flushed")
	wantRefused(t, path, streaming.Grid{}, testWorld, ErrInUse)
	c.kill()
	wantVersions(t, open(t, path), coords, 1)
}

// narrator tells the parent when a save is under way.
type narrator struct{ *DB }

func (n narrator) Save(ctx context.Context, batch []streaming.Record) error {
	fmt.Println("saving")
	defer fmt.Println("saved")
	return n.DB.Save(ctx, batch)
}

// editForever gives chunk i the version round*len(coords)+i in each round, and
// has them saved in turn by the timer, by leaving, and by Flush.
func editForever(t *testing.T, path string, coords []streaming.Coord, round int) {
	g := newGame(t, 1, streaming.Config[int]{Store: narrator{open(t, path)}, Workers: 2, AutosaveTicks: 2, Slots: streaming.Modular(3, 3, 3)})
	for ; ; round++ {
		g.moveTo(0)
		g.settle()
		fmt.Println("editing", round)
		for i, c := range coords {
			if g.set(c, round*len(coords)+i); i%9 == 0 {
				g.frame()
			}
		}
		if round%3 == 1 {
			g.moveTo(3)
			g.frame()
		}
		if round%2 == 0 {
			must(t, g.Flush(t.Context()))
			fmt.Println("flushed", round)
		}
	}
}

func TestKill9DuringSaves200TimesLosesNothingFlushed(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts 200 processes")
	}
	t.Parallel()
	coords := cube(1)
	if path, round, ok := inChild(); ok {
		editForever(t, path, coords, round)
	}
	path, rng := tempPath(t), rand.New(rand.NewPCG(5, 6))
	var edited, flushed, midSave int
	seen := make([]int, len(coords))
	for kill := range 200 {
		c := startChild(t, path, edited+1)
		c.waitFor([]string{"saving", "flushed"}[kill%2])
		time.Sleep(time.Duration(rng.IntN(3000)) * time.Microsecond)
		saving := 0
		for _, line := range c.kill() {
			switch word, number, _ := strings.Cut(line, " "); word {
			case "editing":
				edited, _ = strconv.Atoi(number)
			case "flushed":
				flushed, _ = strconv.Atoi(number)
			case "saving":
				saving = 1
			case "saved":
				saving = 0
			}
		}
		midSave += saving

		db, err := Open(path, streaming.Grid{}, testWorld)
		if err != nil {
			t.Fatalf("after kill %d: %v", kill, err)
		}
		for i, pos := range coords {
			v, err := savedVersion(db, pos)
			if round := v / len(coords); err != nil || round < flushed || round > edited || v < seen[i] || (v != 0 && v%len(coords) != i) {
				t.Fatalf("after kill %d: chunk %d is version %d (%v) of round %d; want round %d to %d, and no older than %d",
					kill, i, v, err, round, flushed, edited, seen[i])
			}
			seen[i] = v
		}
		must(t, db.Close())
	}
	t.Logf("%d of 200 kills fell within a save", midSave)
	if midSave == 0 {
		t.Error("no kill fell within a save, so the test showed nothing")
	}
}

func TestKill9DuringCreationLeavesAWholeFileOrNone(t *testing.T) {
	if dir, _, ok := inChild(); ok {
		for i := 0; ; i++ {
			fmt.Println("creating")
			must(t, open(t, filepath.Join(dir, fmt.Sprint(i, ".save"))).Close())
		}
	}
	for kill := range 25 {
		dir := t.TempDir()
		c := startChild(t, dir, 0)
		c.waitFor("creating")
		time.Sleep(time.Duration(kill) * 150 * time.Microsecond)
		// The last of these may not exist, in which case Open creates it.
		for i := range c.kill() {
			must(t, open(t, filepath.Join(dir, fmt.Sprint(i, ".save"))).Close())
		}
	}
}
