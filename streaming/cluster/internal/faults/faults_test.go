//go:build unix

package faults

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/chunkstream/chunkstream/internal/property"
	"github.com/chunkstream/chunkstream/streaming/cluster"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/natstest"
)

// A fault strikes while the victim has an edit to flush. It sends the order to
// flush, and mends what it broke. It reports whether the victim is the same process.
type fault struct {
	name   string
	strike func(r *round) (survived bool)
}

var delayedSave = fault{"a save is delayed past the lease", func(r *round) bool {
	r.victim.link.Stall(natstest.BothWays)
	r.flush()
	r.takeOver()
	r.victim.link.Restore()
	return true
}}

var faults = []fault{
	delayedSave, partition, fullStore,
	{"a game server is killed", func(r *round) bool {
		r.flush()
		r.victim.kill()
		r.takeOver()
		return false
	}},
	{"a game server is paused past its lease", func(r *round) bool {
		early := r.coin()
		if early {
			r.flush()
		}
		must(r.t, r.victim.Process.Signal(syscall.SIGSTOP))
		if !early {
			r.flush() // the first thing that it does when it wakes
		}
		r.takeOver()
		must(r.t, r.victim.Process.Signal(syscall.SIGCONT))
		return true
	}},
	{"a connection is cut and restored", func(r *round) bool {
		r.victim.link.Stall([]natstest.Direction{0, natstest.ToServer, natstest.ToClient}[r.random.IntN(3)])
		r.flush()
		r.victim.link.Cut()
		if r.coin() {
			r.takeOver()
		}
		r.victim.link.Restore()
		return true
	}},
	{"the stream's leader is killed", func(r *round) bool {
		leader := r.leader()
		r.flush()
		r.nodes[leader].kill()
		if len(r.nodes) > 1 {
			must(r.t, r.rival.commit(r.history, r.rival.anyPair, never)) // the other two carry on
		}
		r.startNode(leader)
		return true
	}},
	{"all nodes restart", func(r *round) bool {
		end := []func(*process){(*process).kill, (*process).stop}[r.random.IntN(2)]
		r.flush()
		var all sync.WaitGroup
		for _, node := range r.nodes {
			all.Go(func() { end(node) })
		}
		all.Wait()
		for _, i := range r.random.Perm(len(r.nodes)) {
			r.startNode(i)
		}
		return true
	}},
}

// Each cluster gets every fault once, and last has a file damaged, from which it may not recover.
func TestNoFaultLosesAFlushedEditTearsAGroupOrLetsAFormerOwnerOverwrite(t *testing.T) {
	t.Parallel()
	only := regexp.MustCompile(os.Getenv("CLUSTER_FAULTS"))
	chosen := slices.DeleteFunc(slices.Clone(faults), func(f fault) bool { return !only.MatchString(f.name) })
	rounds := 1
	if text := os.Getenv("CLUSTER_ROUNDS"); text != "" {
		var err error
		rounds, err = strconv.Atoi(text)
		must(t, err)
	}
	for i := uint64(0); rounds > 0 || i < 2; i++ {
		nodes := []int{1, 3, 3}[i%3]
		list := slices.DeleteFunc(slices.Clone(chosen), func(f fault) bool { return nodes == 1 && f.name == partition.name })
		rounds -= len(list) + 1
		t.Run(fmt.Sprint(i, ",nodes=", nodes), func(t *testing.T) {
			t.Parallel()
			r := newRig(t, nodes, i)
			for _, f := range list {
				if h, initial := r.play(f); !h.linearizable(initial) {
					t.Fatalf("the round in which %s fits no order of events. It began with %q:\n%v", f.name, initial, h)
				}
			}
			outcome := r.damage()
			t.Logf("%d rounds: %+v; %s", len(list)+1, r.tally, outcome)
		})
	}
}

// The links spoil the header that carries the fence, so that NATS ignores it.
func TestWithoutTheFenceTheCheckFails(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1, 0)
	for _, s := range r.servers {
		s.link.Replace(jetstream.ExpectedLastSubjSeqHeader, "None"+jetstream.ExpectedLastSubjSeqHeader[4:])
	}
	for range 20 {
		if h, initial := r.play(delayedSave); !h.linearizable(initial) {
			return
		}
	}
	t.Error("no former owner was seen to overwrite")
}

// rig is NATS and three game servers, which last through the rounds.
type rig struct {
	t       *testing.T
	random  *rand.Rand
	plan    []natstest.Node
	routes  natstest.Routes
	nodes   []*process
	servers []*server
	auditor *cluster.DB
	js      jetstream.JetStream
	state   state
	tally   struct{ Flushed, Unflushed, Reads int }
}

func newRig(t *testing.T, nodes int, number uint64) *rig {
	if testing.Short() {
		t.Skip("it runs many processes")
	}
	seed := uint64(property.Seed(t))
	r := &rig{t: t, random: rand.New(rand.NewPCG(seed, number)), plan: natstest.Plan(t, nodes), nodes: make([]*process, nodes)}
	r.routes = natstest.NewRoutes(t, r.plan)
	for i := range nodes {
		r.startNode(i)
	}
	natstest.Until(t, func() error { // until the nodes have found each other
		auditor, hangUp, err := openWorld(natstest.URL(r.plan...))
		if hangUp != nil {
			t.Cleanup(hangUp)
		}
		r.auditor = auditor
		return err
	})
	t.Cleanup(func() { r.auditor.Close() })
	var err error
	r.js, err = jetstream.New(natstest.Connect(t, natstest.URL(r.plan...)), jetstream.WithDefaultTimeout(2*time.Second))
	must(t, err)
	for _, name := range []string{"a", "b", "c"} {
		s := &server{name: name, link: natstest.NewLink(t, r.plan), random: rand.New(rand.NewPCG(seed, r.random.Uint64()))}
		s.process = spawn(t, "game", s.link.URL)
		r.servers = append(r.servers, s)
	}
	return r
}

func (r *rig) startNode(i int) {
	settings, err := json.Marshal(r.plan[i])
	must(r.t, err)
	r.nodes[i] = spawn(r.t, "node", string(settings))
}

// leader returns the node that leads the world's stream.
func (r *rig) leader() (i int) {
	natstest.Until(r.t, func() error {
		stream, err := r.js.Stream(r.t.Context(), "chunkstream-w")
		if err != nil || len(r.plan) == 1 {
			return err
		}
		name := stream.CachedInfo().Cluster.Leader
		if i = slices.IndexFunc(r.plan, func(n natstest.Node) bool { return n.Name == name }); i < 0 {
			return fmt.Errorf("the leader is %q", name)
		}
		return nil
	})
	return i
}

func (r *rig) coin() bool { return r.random.IntN(2) == 0 }

type round struct {
	*rig
	history       *history
	victim, rival *server
	open          openEdit // the victim's
}

// In a round that outlasts slowRound, the bystanders rest for longer and longer.
// On a starved machine they would otherwise take every area and all of the CPU.
const slowRound = 20 * time.Second

// play returns the events of one round, and the state before them.
func (r *rig) play(f fault) (*history, state) {
	t, h, initial := r.t, &history{start: time.Now()}, r.state
	cast := r.random.Perm(len(r.servers))
	this := &round{rig: r, history: h, victim: r.servers[cast[0]], rival: r.servers[cast[1]]}

	// The third server edits, and the auditor reads, all through the round.
	var over atomic.Bool
	var bystanders sync.WaitGroup
	defer over.Store(true)
	meanwhile := func(act func() error) {
		bystanders.Go(func() {
			for next := time.Now(); !over.Load(); time.Sleep(40 * time.Millisecond) {
				if time.Now().Before(next) {
					continue
				}
				if err := act(); err != nil && !over.Swap(true) {
					t.Error(err)
				}
				next = time.Now().Add(time.Since(h.start) - slowRound)
			}
		})
	}
	third, reads := r.servers[cast[2]], r.random.IntN(chunks)
	meanwhile(func() error { return third.commit(h, third.anyPair, over.Load) })
	meanwhile(func() error { reads++; _, _ = r.read(h, reads%chunks); return nil })

	must(t, this.rival.commit(h, this.rival.anyPair, never))
	natstest.Until(t, func() (err error) {
		this.open, err = this.victim.begin(h, this.victim.anyPair())
		return err
	})
	if f.strike(this) {
		_, err := this.victim.finish(h, this.open)
		must(t, err)
	} else {
		h.add(this.open.began, this.open.edit)
		this.victim.process = spawn(t, "game", this.victim.link.URL)
	}
	must(t, this.victim.commit(h, func() pair { return this.victim.pairWith(this.open.at[0]) }, never))
	over.Store(true)
	bystanders.Wait()
	r.audit(h)
	return h, initial
}

// flush orders the victim to flush, and returns at a random moment of its save.
func (r *round) flush() {
	r.victim.send(order{Do: "flush"})
	time.Sleep(time.Duration(r.random.IntN(4000)) * time.Microsecond)
}

// takeOver has the rival edit one of the victim's chunks, once the lease has run out.
func (r *round) takeOver() {
	chunk := r.open.at[r.random.IntN(2)]
	must(r.t, r.rival.commit(r.history, func() pair { return r.rival.pairWith(chunk) }, never))
}

func (r *rig) read(h *history, chunk int) (string, error) {
	began, split := h.now(), h.split.Load()
	data, _, err := r.auditor.Load(r.t.Context(), chunkAt(chunk))
	if err == nil && split {
		h.addLate(read{chunk, string(data)})
	} else if err == nil {
		h.add(began, read{chunk, string(data)})
	}
	return string(data), err
}

// audit reads the whole world. It claims it first, so that no save of this round can land in the next.
func (r *rig) audit(h *history) {
	ctx := r.t.Context()
	for i := range chunks {
		natstest.Until(r.t, func() error { return r.auditor.Claim(ctx, chunkAt(i)) })
	}
	for i := range chunks {
		natstest.Until(r.t, func() (err error) {
			r.state[i], err = r.read(h, i)
			return err
		})
		_ = r.auditor.Release(ctx, chunkAt(i)) // whatever the error, the area is given up
	}
	if backup, err := r.backup(natstest.Context(r.t)); err != nil || backup != r.state {
		r.t.Fatalf("the world is %q, and its backup %q, with error %v", r.state, backup, err)
	}
	for _, op := range h.events {
		switch e, isEdit := op.Input.(edit); {
		case !isEdit:
			r.tally.Reads++
		case e.flushed:
			r.tally.Flushed++
		default:
			r.tally.Unflushed++
		}
	}
}
