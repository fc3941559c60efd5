package mirror_test

import (
	"cmp"
	"context"
	"encoding/json"
	"hash/crc32"
	"io"
	"math"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/streaming/mirror"
	"github.com/chunkstream/chunkstream/world/voxel"
)

const (
	crowdSize = 100
	// crowdTime names the variable that says how long the crowd plays, and crowdAddress where.
	crowdTime, crowdAddress = "MIRROR_CROWD", "MIRROR_CROWD_ADDRESS"
)

// report is a bot's message.
type report struct {
	Pos streaming.Vec3
	Dig bool `json:",omitempty"`
	// Sum is that of its whole view, once it has stopped playing.
	Sum *uint32 `json:",omitempty"`
}

// viewSum combines the checksums of the chunks around pos. It is 0 if one is missing.
func viewSum(pos streaming.Vec3, get func(lod.Key) (uint32, bool)) (total uint32) {
	for k := range terrainShape.around(pos, terrainSpawn.Radius) {
		sum, ok := get(k)
		if !ok {
			return 0
		}
		total = 31*total + sum
	}
	return total
}

// seat is what the crowd's server keeps for a bot.
type seat struct {
	loader streaming.LoaderID
	player *mirror.Player
	last   report
}

type login struct {
	bot  byte
	conn net.Conn
}

func acceptBots(listener net.Listener, logins chan<- login) {
	for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
		go func() {
			var bot [1]byte
			if _, err := io.ReadFull(conn, bot[:]); err == nil {
				logins <- login{bot[0], conn}
			}
		}()
	}
}

// crowdServer is the game that the bots play.
type crowdServer struct {
	t           *testing.T
	land        *lod.Pyramid[*voxel.Chunk]
	server      *mirror.Server[*voxel.Chunk]
	logins      chan login
	seats       [crowdSize]seat
	joins, digs int
	sums        map[lod.Key]uint32 // of the chunks, since the last dig
}

func (s *crowdServer) readPlayers() {
	for len(s.logins) > 0 {
		l := <-s.logins
		seat := &s.seats[l.bot]
		if seat.player == nil {
			seat.loader = must(s.land.Add(terrainSpawn))(s.t)
		} else {
			check(s.t, seat.player.Close())
		}
		seat.player = must(s.server.Join(l.conn, seat.loader))(s.t)
		s.joins++
	}
	for i := range s.seats {
		seat := &s.seats[i]
		if seat.player == nil {
			continue
		}
		for message := range seat.player.Messages() {
			seat.last = report{}
			check(s.t, json.Unmarshal(message, &seat.last))
			check(s.t, s.land.Move(seat.loader, seat.last.Pos))
			if seat.last.Dig && digTop(s.land, int(seat.last.Pos.X), int(seat.last.Pos.Z)) == nil {
				s.digs++
				clear(s.sums)
			}
		}
	}
}

// census counts the bots by how far they are from having the server's content.
func (s *crowdServer) census() map[string]int {
	counts := map[string]int{}
	idle := s.land.LastTick().Stats.State == streaming.Idle
	for _, b := range s.seats {
		switch {
		case b.last.Sum == nil:
			counts["playing"]++
		case *b.last.Sum == 0 || !idle:
			counts["loading"]++
		case *b.last.Sum != viewSum(b.last.Pos, s.sum):
			counts["differing"]++
		default:
			counts["agreed"]++
		}
	}
	return counts
}

func (s *crowdServer) sum(k lod.Key) (uint32, bool) {
	c, resident := s.land.Get(k)
	if _, known := s.sums[k]; resident && !known {
		s.sums[k] = crc32.ChecksumIEEE(must(voxel.Codec{}.Encode(c))(s.t))
	}
	return s.sums[k], resident
}

// The bots run in a second process, so that the memory of this one is the server's.
func TestACrowdThatKeepsDroppingEndsWithTheServersContent(t *testing.T) {
	playTime, err := time.ParseDuration(os.Getenv(crowdTime))
	if err != nil {
		t.Skip("set " + crowdTime + " to how long 100 clients should play, such as 1m")
	}
	if address := os.Getenv(crowdAddress); address != "" {
		runBots(t, address, playTime)
		return
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	land, _ := newTerrain(t, lod.Config[*voxel.Chunk]{Workers: 2, TimeBudget: 10 * time.Millisecond})
	s := &crowdServer{t: t, land: land, logins: make(chan login, 10*crowdSize), sums: map[lod.Key]uint32{}}
	s.server = must(mirror.ServeLevels(land, mirror.Config[*voxel.Chunk]{Codec: voxel.Codec{}}))(t)
	defer s.server.Close()
	listener := must(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer listener.Close()
	go acceptBots(listener, s.logins)

	process := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	process.Env = append(os.Environ(), crowdAddress+"="+listener.Addr().String())
	process.Stdout, process.Stderr = os.Stderr, os.Stderr
	stop := must(process.StdinPipe())(t)
	check(t, process.Start())

	var whole, own []time.Duration
	start, ticks := time.Now(), time.Tick(tickTime)
	for agreed := 0; agreed < crowdSize; <-ticks {
		if time.Since(start) > playTime+3*time.Minute {
			t.Fatal("the bots do not end with the server's content")
		}
		if len(whole)%100 == 99 {
			tick, bots := land.LastTick(), s.census()
			agreed = bots["agreed"]
			t.Logf("%v: %d joins, %+v, %v; bots: %v", time.Since(start).Round(time.Second), s.joins, tick.Traffic, tick.Stats.State, bots)
		}
		game := threadTime(func() {
			s.readPlayers()
			land.Tick()
		})
		mirroring := threadTime(s.server.Tick)
		whole, own = append(whole, game+mirroring), append(own, mirroring)
	}
	t.Logf("%d joins and %d digs; %d MB sent", s.joins, s.digs, land.LastTick().Traffic.SentBytes/1e6)
	for name, times := range map[string][]time.Duration{"the whole tick": whole, "Server.Tick": own} {
		slices.Sort(times)
		t.Logf("%s, in %d ticks: median %v, 99th percentile %v, worst %v", name, len(times), times[len(times)/2], times[len(times)*99/100], times[len(times)-1])
	}
	heap := liveHeap()
	check(t, stop.Close())
	check(t, process.Wait())
	check(t, s.server.Close())
	s.server, s.seats = nil, [crowdSize]seat{}
	t.Logf("the server's heap: %d MiB, of which the mirror and the outboxes are %d MiB", heap>>20, (heap-liveHeap())>>20)
}

// sumCodec keeps only a chunk's checksum, since a bot draws nothing.
type sumCodec struct{ streaming.Codec[uint32] }

func (sumCodec) Decode(data []byte) (uint32, error) { return crc32.ChecksumIEEE(data), nil }

// runBots plays, and then reports until the standard input ends.
func runBots(t *testing.T, address string, playTime time.Duration) {
	ctx, cancel := context.WithCancel(t.Context())
	var bots sync.WaitGroup
	for i := range crowdSize {
		bots.Go(func() { runBot(ctx, t, byte(i), address, time.Now().Add(playTime)) })
	}
	_, _ = io.Copy(io.Discard, os.Stdin) // any end will do
	cancel()
	bots.Wait()
}

// runBot walks at 4 voxels a second, digs once a second, and loses its connection once in ten.
func runBot(ctx context.Context, t *testing.T, bot byte, address string, until time.Time) {
	const frameTime = time.Second / 10
	r := rand.New(rand.NewPCG(uint64(bot), 0))
	client := must(mirror.NewClient(mirror.ClientConfig[uint32]{Codec: sumCodec{}}))(t)
	defer client.Close()
	var conn net.Conn
	dial := func() {
		conn = must(net.Dial("tcp", address))(t)
		_, err := conn.Write([]byte{bot})
		check(t, cmp.Or(err, client.Connect(conn)))
	}
	dial()
	w := must(client.World(ctx))(t)
	land := must(lod.New(lod.Config[uint32]{Grid: w.Grid, Levels: w.Levels, Source: client, Budget: 256}))(t)
	defer land.Close()
	id := must(land.Add(terrainSpawn))(t)
	pos := terrainSpawn.Pos.Add(streaming.Vec3{X: 200 * (r.Float64() - 0.5), Z: 200 * (r.Float64() - 0.5)})
	sin, cos := math.Sincos(2 * math.Pi * r.Float64())
	start := time.Now()
	nextDrop := start.Add(time.Duration(bot+1) * frameTime)
	for frame := 0; ctx.Err() == nil; frame++ {
		time.Sleep(frameTime)
		now := time.Now()
		playing := now.Before(until)
		if err := client.Err(); err != nil {
			if strings.Contains(err.Error(), "malformed") {
				t.Error(err)
			}
			dial()
		} else if playing && now.After(nextDrop) {
			nextDrop = nextDrop.Add(10 * time.Second)
			_ = conn.Close() // on a loaded machine it may be closed already
		}
		walked := 4 * min(now.Sub(start), until.Sub(start)).Seconds()
		message := report{Pos: pos.Add(streaming.Vec3{X: sin, Z: cos}.Scale(walked)), Dig: playing && frame%10 == 0}
		check(t, land.Move(id, message.Pos))
		for k := range client.Changed() {
			land.Invalidate(k)
		}
		land.Tick()
		if !playing {
			message.Sum = new(viewSum(message.Pos, land.Get))
			time.Sleep(4 * frameTime)
		}
		_ = client.Send(must(json.Marshal(message))(t)) // the next frame sees a drop
	}
}
