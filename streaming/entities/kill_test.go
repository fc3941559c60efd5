//go:build unix || windows

package entities_test

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/entities"
	"github.com/chunkstream/chunkstream/streaming/entities/internal/zoo"
	"github.com/chunkstream/chunkstream/streaming/store"
)

const (
	childPathVar = "ENTITIES_TEST_CHILD_PATH"
	wanderers    = 5000
	pasture      = 30 // columns along each side
)

func openSave(t *testing.T, path string) *store.DB {
	db, err := store.Open(path, columnsGrid, "pasture")
	must(t, err)
	return db
}

// KILLS=200 is the long run.
func TestWanderingMobsEachExistOnceAfterKill9(t *testing.T) {
	if path := os.Getenv(childPathVar); path != "" {
		wanderUntilKilled(t, path)
	}
	t.Parallel()
	kills := 4
	if n, err := strconv.Atoi(os.Getenv("KILLS")); err == nil {
		kills = n
	}
	path := filepath.Join(t.TempDir(), "pasture.save")
	db := openSave(t, path)
	g := newGame(t, entities.Config{Store: db.Layer("beasts")})
	ages := map[uint64]int{}
	for i := range wanderers {
		ages[g.spawn(i%pasture, i/pasture%pasture)] = 0
	}
	lastID := g.NewID()
	must(t, g.Close())
	must(t, db.Close())

	for kill := range kills {
		said := runAndKill(t, path)
		if said.id <= lastID {
			t.Fatalf("kill %d: the ID %d came after %d", kill, said.id, lastID)
		}
		lastID = said.id
		for id, age := range said.flushed {
			ages[id] = age
		}
		seen := storedAges(t, path)
		for id, least := range ages {
			if age, ok := seen[id]; !ok || age < least {
				t.Fatalf("kill %d: entity %d is stored: %v, at age %d; it was flushed at %d", kill, id, ok, age, least)
			}
		}
		if len(seen) != wanderers {
			t.Fatalf("kill %d: %d entities are stored", kill, len(seen))
		}
		ages = seen
	}
}

func storedAges(t *testing.T, path string) map[uint64]int {
	db := openSave(t, path)
	defer db.Close()
	ages := map[uint64]int{}
	for x := range int32(pasture) {
		for z := range int32(pasture) {
			c := streaming.Coord{X: x, Z: z}
			data, found, err := db.Layer("beasts").Load(t.Context(), c)
			must(t, err)
			if !found {
				continue
			}
			var rows zoo.Beasts
			readRecord(t, streaming.Record{Pos: c, Data: data}, &rows)
			for id, row := range rowsOf(&rows) {
				if _, twice := ages[id]; twice {
					t.Fatalf("entity %d is stored twice", id)
				}
				ages[id] = rows.Age()[row]
			}
		}
	}
	return ages
}

type childReport struct {
	id      uint64
	flushed map[uint64]int
}

// runAndKill lets a child play through one flush, and kills it at a random time after that.
func runAndKill(t *testing.T, path string) childReport {
	self, err := os.Executable()
	must(t, err)
	cmd := exec.CommandContext(t.Context(), self, "-test.run=^"+t.Name()+"$", "-test.timeout=2m")
	cmd.Env = append(os.Environ(), childPathVar+"="+path)
	out, err := cmd.StdoutPipe()
	must(t, err)
	cmd.Stderr = cmd.Stdout
	must(t, cmd.Start())
	said, timed := childReport{flushed: map[uint64]int{}}, false
	for lines := bufio.NewReader(out); ; {
		line, err := lines.ReadString('\n')
		if err != nil { // a line that the kill cut short does not count
			break
		}
		var id uint64
		var age int
		switch n, _ := fmt.Sscan(line, &id, &age); {
		case n == 2:
			said.flushed[id] = age
		case n == 1:
			said.id = id
		case line != "flushed\n":
			rest, _ := io.ReadAll(lines)
			t.Fatalf("the child says: %s%s", line, rest)
		case !timed:
			timed = true
			time.AfterFunc(rand.N(150*time.Millisecond), func() { _ = cmd.Process.Kill() })
		}
	}
	if err := cmd.Wait(); err == nil || !timed {
		t.Fatalf("the child ended by itself: %v", err)
	}
	return said
}

func wanderUntilKilled(t *testing.T, path string) {
	g := newGame(t, entities.Config{Store: openSave(t, path).Layer("beasts"), Workers: 2, AutosaveTicks: 3})
	fmt.Println(g.NewID())
	anywhere := func() [3]float64 { return middle(rand.IntN(pasture), rand.IntN(pasture)) }
	var players []streaming.LoaderID
	var flush *streaming.Request
	var flushing []byte
	for tick := 0; ; tick++ {
		if tick%3 == 0 {
			id, err := g.tracker.Add(streaming.Loader{Pos: vec(anywhere()), Radius: 4})
			must(t, err)
			players = append(players, id)
		}
		if len(players) > 4 {
			must(t, g.tracker.Remove(players[0]))
			players = players[1:]
		}
		for row := range g.rows.Len() {
			g.rows.Age()[row]++
			p := &g.rows.Pos()[row][2*rand.IntN(2)]
			*p = min(max(*p+rand.Float64()*4-2, 0), pasture*side-1)
			if rand.IntN(200) == 0 {
				g.rows.Pos()[row] = anywhere()
			}
		}
		if flush == nil && tick%10 == 9 {
			flush, flushing = g.StartFlush(), nil
			for id, row := range rowsOf(g.rows) {
				flushing = fmt.Appendln(flushing, id, g.rows.Age()[row])
			}
		}
		g.tick()
		must(t, g.Err())
		if flush != nil && flush.Done() {
			must(t, flush.Err())
			fmt.Printf("%sflushed\n", flushing)
			flush = nil
		}
		time.Sleep(time.Millisecond)
	}
}
