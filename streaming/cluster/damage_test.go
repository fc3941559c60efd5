package cluster_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strconv"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/chunkstream/chunkstream/internal/property"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/cluster"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/natstest"
)

const worldStream, catalogStream = "chunkstream-w", "chunkstream_catalog-w"

var (
	oneArea = cluster.WithAreaSize(streaming.Coord{})
	quiet   = cluster.WithLogger(slog.New(slog.DiscardHandler))
)

// disk is a rig whose one node can be stopped, with what its world must hold.
type disk struct {
	*rig
	files natstest.Files
	node  *server.Server
	saved map[streaming.Coord]string
	saves int
}

func newDisk(t *testing.T) *disk {
	t.Parallel()
	return startDisk(t, nil)
}

// startDisk starts on a copy of a node's folder, or on an empty one.
func startDisk(t testing.TB, from fs.FS) *disk {
	d := &disk{rig: &rig{t, natstest.Context(t), natstest.Plan(t, 1)}, saved: map[streaming.Coord]string{}}
	d.files = natstest.Files{TB: t, Dir: d.nodes[0].Dir}
	t.Cleanup(d.stop)
	if from == nil {
		d.start()
	} else {
		d.ok(os.CopyFS(d.files.Dir, from))
	}
	return d
}

func (d *disk) start() {
	var err error
	d.node, err = d.nodes[0].Start()
	d.ok(err)
}

func (d *disk) stop() {
	if d.node != nil {
		d.node.Shutdown()
		d.node.WaitForShutdown()
		d.node = nil
	}
}

// restart does harm while the node is stopped.
func (d *disk) restart(harm func()) {
	d.stop()
	harm()
	d.start()
}

func row(i int) streaming.Coord { return streaming.Coord{X: int32(i), Z: int32(-i % 3)} }

// fill saves chunks first to last-1, each with new bytes that can be found on the disk.
func (d *disk) fill(db *cluster.DB, first, last, size int) {
	d.Helper()
	d.claim(db, here)
	var all []streaming.Record
	for i := first; i < last; i++ {
		d.saves++
		data := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{byte(d.saves), byte(d.saves >> 8)}).Read(data)
		all = append(all, streaming.Record{Pos: row(i), Data: data})
		d.saved[row(i)] = string(data)
	}
	for batch := range slices.Chunk(all, 50) {
		d.ok(db.Save(d.ctx, batch))
	}
}

// filled saves so many chunks, with a server that then closes.
func (d *disk) filled(chunks, size int) *disk {
	db := d.open(oneArea)
	d.fill(db, 0, chunks, size)
	d.ok(db.Close())
	return d
}

func (d *disk) flip(c streaming.Coord) {
	path, offset := d.files.Find(worldStream, []byte(d.saved[c][10:40]))
	d.files.Flip(path, offset, 3)
}

// failing loads every chunk, and returns those that fail. The others must be right.
func (d *disk) failing(db *cluster.DB, kind error) (chunks []streaming.Coord) {
	d.Helper()
	for c, want := range d.saved {
		var lacks [1]bool
		if err := db.Lacks(d.ctx, []streaming.Coord{c}, lacks[:]); err == nil && lacks[0] {
			d.Fatalf("chunk %v is said to be lacking", c)
		}
		switch data, found, err := db.Load(d.ctx, c); {
		case err != nil:
			d.fails(err, kind, c.String())
			chunks = append(chunks, c)
		case !found || string(data) != want:
			d.Fatalf("chunk %v is misread; found: %v", c, found)
		}
	}
	return chunks
}

// backup reads all records, and returns the errors. Each chunk must be right, or be named by one.
func (d *disk) backup(db *cluster.DB) (errs []error) {
	d.Helper()
	left := maps.Clone(d.saved)
	for record, err := range db.Records(d.ctx) {
		if err != nil {
			d.fails(err, streaming.ErrCorrupt)
			errs = append(errs, err)
		} else if want, ok := d.saved[record.Pos]; !ok || want != string(record.Data) {
			d.Fatalf("Records misreads chunk %v", record.Pos)
		}
		if err == nil || bytes.Contains([]byte(err.Error()), []byte(record.Pos.String())) {
			delete(left, record.Pos)
		}
	}
	if len(left) > 0 {
		d.Fatalf("Records leaves out %d chunks without naming them; its errors: %.300v", len(left), errs)
	}
	return errs
}

// goesOn accepts the loss, and checks that the world is then whole and takes saves.
func (d *disk) goesOn(wantLost ...streaming.Coord) {
	d.Helper()
	lost, err := cluster.AcceptLoss(d.ctx, d.connect(), "w")
	d.ok(err)
	order := func(a, b streaming.Coord) int { return int(a.X - b.X) }
	slices.SortFunc(lost, order)
	slices.SortFunc(wantLost, order)
	if !slices.Equal(lost, wantLost) {
		d.Fatalf("%d chunks are given up, want %d: %.200v", len(lost), len(wantLost), fmt.Sprint(lost))
	}
	db := d.open()
	for _, c := range lost {
		data, found, err := db.Load(d.ctx, c)
		d.ok(err)
		d.saved[c] = string(data)
		if !found {
			delete(d.saved, c)
		}
	}
	d.ok(errors.Join(d.backup(db)...))
	d.fill(db, 0, 60, 100)
	d.ok(db.Close())
	d.restart(func() {})
	d.ok(errors.Join(d.backup(d.open())...))
}

func TestAFlippedBitFailsItsChunkAndTheBackup(t *testing.T) {
	d := newDisk(t).filled(200, 300)
	d.restart(func() { d.flip(row(49)) })
	db := d.open()
	if got := d.failing(db, streaming.ErrCorrupt); !slices.Equal(got, []streaming.Coord{row(49)}) {
		t.Fatalf("these fail: %v", got)
	}
	if errs := d.backup(db); len(errs) != 1 {
		t.Fatalf("Records gave %v", errs)
	}
	d.holds(db, row(200), "")
	d.ok(db.Close())
	d.goesOn(row(49))
}

func TestAStreamThatIsCutShortByARebuiltIndexSaysThatItLostData(t *testing.T) {
	d := newDisk(t).filled(200, 300)
	d.restart(func() {
		d.flip(row(50))
		d.files.DropIndex(worldStream)
	})
	db := d.open(quiet)
	lost := d.failing(db, cluster.ErrLost)
	if errs := d.backup(db); len(lost) != 150 || len(errs) != 151 {
		t.Fatalf("%d loads fail, and Records gives %d errors", len(lost), len(errs))
	}
	d.fails(db.Claim(d.ctx, here), cluster.ErrLost, "lost data", "gone back", "-accept-loss")
	d.goesOn(lost...)
	d.fails(d.save(db, "x", here), cluster.ErrLost)
}

func TestAnOlderSaveThatNATSBringsBackIsAnError(t *testing.T) {
	d := newDisk(t).filled(200, 300)
	old := d.saved[row(7)]
	db := d.open()
	d.fill(db, 7, 8, 300)
	d.fill(db, 1000, 1012, 400_000) // the stream goes on in another block
	d.fill(db, 1012, 1013, 300)
	d.ok(db.Close())
	d.restart(func() {
		d.flip(row(7))
		d.files.DropIndex(worldStream)
	})
	db = d.open()
	_, _, err := db.Load(d.ctx, row(7)) // before the catalog is read
	d.fails(err, cluster.ErrLost, "older")
	lost := d.failing(db, cluster.ErrLost)
	if errs := d.backup(db); len(errs) != len(lost) {
		t.Fatalf("%d loads fail, and Records gives %v", len(lost), errs)
	}
	d.fill(db, 300, 301, 300) // the rest of the world works
	d.ok(db.Close())
	_, err = cluster.AcceptLoss(d.ctx, d.connect(), "w")
	d.ok(err)
	d.holds(d.open(), row(7), old)
}

func TestARunningServerNoticesThatTheStreamWentBackAndTellsLaterOnes(t *testing.T) {
	d := newDisk(t).filled(1, 300)
	db := d.open(quiet)
	d.fill(db, 1, 3, 300)
	d.ok(errors.Join(d.backup(db)...))
	d.restart(func() {
		d.flip(row(2))
		d.files.DropIndex(worldStream)
	})
	// This save makes the stream longer than it ever was.
	d.fails(db.Save(d.ctx, records("x", row(10), row(11), row(12), row(13))), cluster.ErrLost)
	d.fails(db.Owns(here), cluster.ErrLost)
	d.fails(db.Close(), cluster.ErrLost)
	d.fails(d.open(quiet).Claim(d.ctx, here), cluster.ErrLost, "gone back")
}

func TestABlockThatIsUnreadableForAWhileGivesErrorsAndThenTheChunks(t *testing.T) {
	d := newDisk(t).filled(90, 100_000)
	d.restart(func() {})
	db := d.open()
	d.restart(func() {}) // it forgets the block that Open has read
	block, _ := d.files.Find(worldStream, []byte(d.saved[row(0)][10:40]))
	// A folder in its place fails every read, for root too.
	d.ok(errors.Join(os.Rename(block, block+".away"), os.Mkdir(block, 0o700)))
	runtime.GC() // NATS holds a block that it has read by a weak pointer
	failed := d.failing(db, streaming.ErrCorrupt)
	if errs := d.backup(d.open()); len(failed) < 30 || len(errs) != len(failed) {
		t.Fatalf("%d loads fail, and Records gives %d errors", len(failed), len(errs))
	}
	d.ok(errors.Join(os.Remove(block), os.Rename(block+".away", block)))
	if failed := d.failing(db, nil); len(failed) > 0 {
		t.Fatalf("these still fail: %v", failed)
	}
	d.ok(errors.Join(d.backup(db)...))
}

func TestDamageToTheWorldsDescriptionOrToAnAreaCostsNoChunk(t *testing.T) {
	d := newDisk(t).filled(10, 300)
	d.restart(func() {
		path, offset := d.files.Find(worldStream, []byte(`"chunkSize"`))
		d.files.Flip(path, offset, 0)
		path, offset = d.files.Find(worldStream, []byte("Nats-Batch-Id")) // a batch starts with its area
		d.files.Flip(path, offset, 0)
	})
	_, err := cluster.Open(d.ctx, d.connect(), "w", grid, "another")
	d.fails(err, cluster.ErrWrongWorld)
	db := d.open(quiet)
	d.ok(errors.Join(d.backup(db)...))
	d.fails(db.Claim(d.ctx, here), streaming.ErrCorrupt, "owner")
	d.goesOn()
}

func TestAStreamThatIsGoneIsNotMadeAnewUnasked(t *testing.T) {
	d := newDisk(t).filled(2, 300)
	js, _ := d.raw()
	d.ok(js.DeleteStream(d.ctx, worldStream))
	d.fails(d.tryOpen(d.connect()), cluster.ErrLost, "is gone", catalogStream)
	d.goesOn(row(0), row(1))
}

func TestADamagedCatalogIsMadeAnewAndProtectsAgain(t *testing.T) {
	d := newDisk(t).filled(3000, 50)
	d.restart(func() {
		path, offset := d.files.Find(catalogStream, []byte(".page."))
		d.files.Flip(path, offset+200, 0)
	})
	db := d.open(quiet)
	d.ok(errors.Join(d.backup(db)...))
	d.ok(db.Close())
	_, stream := d.raw()
	d.ok(stream.Purge(d.ctx, jetstream.WithPurgeSubject("chunkstream.w.chunk.*.0.-1")))
	if errs := d.backup(d.open()); len(errs) != 1000 {
		t.Fatalf("Records gives %d errors", len(errs))
	}
}

// For a long run: CLUSTER_ROUNDS=200 go test -v -run RandomDamage ./streaming/cluster
func TestAfterRandomDamageEveryReadIsRightOrAnError(t *testing.T) {
	whole := newDisk(t).filled(120, 100)
	db := whole.open()
	whole.fill(db, 30, 60, 100)
	whole.fill(db, 200, 207, 600_000) // in parts, and into a second block
	whole.fill(db, 50, 90, 100)
	whole.ok(db.Close())
	whole.stop()
	rounds, seed := 3, uint64(property.Seed(t))
	if text := os.Getenv("CLUSTER_ROUNDS"); text != "" {
		var err error
		rounds, err = strconv.Atoi(text)
		whole.ok(err)
	}
	outcomes := map[string]int{}
	for i := range uint64(rounds) {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			d, random := startDisk(t, os.DirFS(whole.files.Dir)), rand.New(rand.NewPCG(seed, i))
			d.saved = maps.Clone(whole.saved)
			stream := []string{worldStream, worldStream, worldStream, catalogStream}[random.IntN(4)]
			harm := d.harm(stream, random)
			defer func() {
				if t.Failed() {
					t.Log(harm)
				}
			}()
			d.start()
			db, err := cluster.Open(d.ctx, d.connect(), "w", grid, worldID, quiet)
			if err != nil {
				d.fails(err, streaming.ErrCorrupt)
				outcomes["Open fails"]++
				return
			}
			defer db.Close()
			failed, errs := d.failing(db, streaming.ErrCorrupt), d.backup(db)
			if len(errs) < len(failed) || stream == catalogStream && len(errs) > 0 {
				t.Fatalf("%d loads fail, and Records gives %v", len(failed), errs)
			}
			outcomes[fmt.Sprint("errors: ", len(errs) > 0)]++
		})
	}
	t.Log(outcomes)
}

// harm damages one of a stream's files. Half of the time the index is gone too, as after a crash.
func (d *disk) harm(stream string, random *rand.Rand) string {
	harm := d.files.Harm(d.files.Stream(stream), random)
	if random.IntN(2) == 0 {
		d.files.DropIndex(stream)
		harm += ", without the index"
	}
	return harm
}

func TestASaveOverARecordThatNATSCannotReadNamesIt(t *testing.T) {
	d := newDisk(t).filled(20, 300)
	d.restart(func() {
		d.flip(row(8))
		d.flip(row(9))
	})
	db := d.open(quiet)
	d.claim(db, here)
	_, _, err := db.Load(d.ctx, row(8))
	d.fails(err, streaming.ErrCorrupt)
	d.fails(d.save(db, "x", row(1), row(8)), streaming.ErrCorrupt, row(8).String(), "-accept-loss")
	d.holds(db, row(1), d.saved[row(1)])

	// Of this one the server knows nothing, and NATS stores it and then stops.
	d.fails(d.save(db, "x", row(9), row(2)), streaming.ErrCorrupt, row(9).String())
	d.saved[row(9)] = "x"
	d.ok(db.Close())
	if errs := d.backup(d.open()); len(errs) != 2 {
		t.Fatalf("Records gives %v", errs)
	}
	d.goesOn(row(8))
}
