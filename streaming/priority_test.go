package streaming_test

import (
	"cmp"
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	. "github.com/chunkstream/chunkstream/streaming"
)

func score(distance uint32, dot float32, inFrustum bool) float32 {
	return ComputePriority(PriorityInput{Distance: distance, MaxDistance: 16, DirectionDot: dot, MaxLOD: 4, InFrustum: inFrustum}, DefaultWeights())
}

func distanceOf(c Coord) int32 { return max(c.X, -c.X, c.Y, -c.Y, c.Z, -c.Z) }

func looking(forward Vec3) View { return View{Forward: forward, FOV: 70, Aspect: 16.0 / 9} }

func TestCloserChunksScoreHigher(t *testing.T) {
	for distance, want := range map[uint32]float64{2: 2.225, 14: 1.475, 99: 1.35} {
		if got := score(distance, 0, true); math.Abs(float64(got)-want) > 1e-6 {
			t.Errorf("distance %d scores %v, want %v", distance, got, want)
		}
	}
}

func TestAheadBeatsBehindAndInViewBeatsOutside(t *testing.T) {
	equal(t, "ahead wins", score(5, 1, false) > score(5, -1, false), true)
	equal(t, "in view wins", score(5, 0, true) > score(5, 0, false), true)
	equal(t, "a NaN direction", score(5, float32(math.NaN()), true), score(5, 0, true))
	equal(t, "zero maxima", ComputePriority(PriorityInput{DirectionDot: -1}, DefaultWeights()), 1.3)
}

func TestWeightsRoundTripThroughJSON(t *testing.T) {
	text := must(json.Marshal(DefaultWeights()))
	equal(t, "JSON", string(text), `{"distance":1,"direction":0.5,"lod":0.3,"visibility":0.8}`)
	var got PriorityWeights
	ok(t, json.Unmarshal(text, &got))
	equal(t, "weights", got, DefaultWeights())
}

func drain(q *LoadQueue) (xs []int32) {
	for c, more := q.Dequeue(); more; c, more = q.Dequeue() {
		xs = append(xs, c.X)
	}
	return xs
}

func queueOf(xs ...int32) *LoadQueue {
	var q LoadQueue
	for _, x := range xs {
		q.Enqueue(at(x, 0, 0), score(uint32(x), 0, true))
	}
	return &q
}

func TestQueueHandsOutTheClosestFirst(t *testing.T) {
	q := queueOf(15, 1, 5)
	equal(t, "order", drain(q), []int32{1, 5, 15})
	_, peeked := q.PeekPriority()
	equal(t, "empty", [2]bool{q.IsEmpty(), peeked}, [2]bool{true, false})
}

func TestRebuildFollowsTheNewPosition(t *testing.T) {
	q := queueOf(15, 1, 5)
	q.Rebuild(func(c Coord) float32 { return score(uint32(16-c.X), 0, true) })
	equal(t, "order", drain(q), []int32{15, 5, 1})
}

func TestQueueEqualsASortedList(t *testing.T) {
	values := []float32{float32(math.NaN()), float32(math.Inf(-1)), -2, -0.5, 0, 1e-40, 3, float32(math.Inf(1))}
	checkOps(t, 50, func(ops []op) {
		var q LoadQueue
		var list []scored
		for _, o := range ops {
			priority := func(c Coord) float32 { return values[(o.N+int(c.Y*c.Y))%len(values)] }
			switch kind := o.Kind % 8; {
			case kind == 0:
				q.Rebuild(priority)
				for i := range list {
					list[i].score = priority(list[i].pos)
				}
			case kind < 3 && len(list) > 0:
				slices.SortFunc(list, func(a, b scored) int { return cmp.Or(cmp.Compare(b.score, a.score), compareCoords(a.pos, b.pos)) })
				top, _ := q.PeekPriority()
				c, _ := q.Dequeue()
				assert(c == list[0].pos && cmp.Compare(top, list[0].score) == 0, "got %v at %v, want %v", c, top, list[0])
				list = list[1:]
			default:
				q.Enqueue(o.coord(), priority(o.coord()))
				list = append(list, scored{o.coord(), priority(o.coord())})
			}
			assert(q.Len() == len(list), "length %d, want %d", q.Len(), len(list))
		}
	})
}

// countScores returns a configuration that counts the chunks scored.
func countScores(n *int) Config[content] {
	return Config[content]{LOD: func(Coord, int) uint8 { *n++; return 0 }}
}

func TestOnlyACrossingATurnOrNewWeightsRescore(t *testing.T) {
	var scores int
	l := usual(Coord{})
	l.View = looking(Vec3{X: 1})
	withRig(t, l, countScores(&scores), func(t *testing.T, r *rig) {
		ok(t, r.SetBudget(1))
		r.frame()
		rescores := func(err error) bool {
			ok(t, err)
			scores = 0
			r.frame()
			return scores > 0
		}
		r.frame()
		equal(t, "a move within the chunk", rescores(r.tracker.Move(r.id, Vec3{X: 31, Y: 1})), false)
		equal(t, "a turn of 6°", rescores(r.tracker.Look(r.id, looking(Vec3{X: 1, Z: 0.1}))), false)
		equal(t, "a further turn", rescores(r.tracker.Look(r.id, looking(Vec3{X: 1, Z: 0.2}))), true)
		equal(t, "a crossing", rescores(r.tracker.Move(r.id, Vec3{X: 32})), true)
		equal(t, "new weights", rescores(r.SetWeights(PriorityWeights{Distance: 2})), true)
		equal(t, "the same weights", rescores(r.SetWeights(PriorityWeights{Distance: 2})), false)
	})
}

func TestOneLoadersStepRescoresOnlyItsOwnChunks(t *testing.T) {
	var scores int
	withRig(t, usual(Coord{}), countScores(&scores), func(t *testing.T, r *rig) {
		for i := range int32(999) {
			must(r.tracker.Add(usual(at(0, 0, 20+20*i))))
		}
		ok(t, r.SetBudget(27_000))
		r.frame()
		ok(t, r.SetBudget(250)) // too low for long turns, so each loader gets one
		r.frames(6)
		ok(t, r.SetBudget(5))
		r.frame()
		scores = 0
		r.moveTo(at(1, 0, 0))
		if st := r.frame(); scores == 0 || scores > 343 || st.PendingCount < 300_000 {
			t.Fatalf("scored %d chunks of %d pending", scores, st.PendingCount)
		}
	})
}

func TestChunksWhereTheLoaderLooksLoadBeforeTheirMirrorImages(t *testing.T) {
	l := usual(at(-1, 0, 0))
	l.View = looking(Vec3{X: -1})
	withRig(t, l, Config[content]{}, func(t *testing.T, r *rig) {
		r.tracker.Update()
		r.moveTo(Coord{})
		r.settle()
		order := r.puts()
		equal(t, "loaded", len(order), 343)
		for i, c := range order {
			if c.X > 0 && slices.Index(order, at(-c.X, c.Y, c.Z)) > i {
				t.Fatalf("%v loaded before its mirror image", c)
			}
		}
	})
}

func TestTurningRoundRedirectsTheLoads(t *testing.T) {
	withRig(t, Loader{Radius: 8, View: looking(Vec3{X: 1})}, Config[content]{Budget: 40}, func(t *testing.T, r *rig) {
		r.frame()
		r.forget()
		ok(t, r.tracker.Look(r.id, looking(Vec3{X: -1})))
		equal(t, "loaded", r.frame().LoadedThisTick, 40)
		for _, c := range r.puts() {
			if c.X >= 0 {
				t.Fatalf("%v is not in the new direction", c)
			}
		}
	})
}

func TestTheNearest27PrecedeAllOthersInAnyView(t *testing.T) {
	for _, v := range []View{{}, looking(Vec3{X: 1}), looking(Vec3{Y: -1}), looking(Vec3{X: 1e300, Z: 1e300}), {Forward: Vec3{Z: 1e-320}, FOV: 179.9, Aspect: 1e308}} {
		withRig(t, Loader{Radius: 16, View: v}, Config[content]{Budget: 60}, func(t *testing.T, r *rig) {
			r.frame()
			order := r.puts()
			equal(t, "first", order[0], Coord{})
			for i, c := range order {
				equal(t, "among the nearest 27", distanceOf(c) <= 1, i < 27)
				equal(t, "a positive score", r.Explain(c).Score > 0, true)
			}
		})
	}
}

func TestTheFrustumHoldsEveryChunkThatARayFromTheLoaderMeets(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, size := range []Vec3{{X: 32, Y: 32, Z: 32}, {X: 16, Y: 64, Z: 8}, {X: 16, Z: 16}, {X: 64, Y: 64}} {
		for range 20 {
			g := Grid{ChunkSize: size}
			forward := Vec3{X: random.NormFloat64(), Y: random.NormFloat64(), Z: random.NormFloat64()}.Unit()
			tracker := must(NewTracker(g))
			must(tracker.Add(Loader{Radius: 4, View: View{Forward: forward, FOV: 40, Aspect: 2}}))
			tracker.Update()
			s := must(NewStreamer(tracker, Config[int32]{Source: trivial, Budget: 1000}))
			s.Tick()
			right := forward.Cross(Vec3{Y: 1}).Unit()
			up, half := right.Cross(forward), math.Tan(20*math.Pi/180)
			for range 200 {
				ray := forward.Add(right.Scale(2 * half * (2*random.Float64() - 1))).Add(up.Scale(half * (2*random.Float64() - 1)))
				c := g.ChunkAt(g.Center(Coord{}).Add(ray.Scale(150 * random.Float64())))
				if distanceOf(c) <= 4 && !s.Explain(c).Input.InFrustum {
					t.Fatalf("size %v, forward %v: %v is seen but not in the frustum", size, forward, c)
				}
			}
			flat := Vec3{X: forward.X * min(size.X, 1), Y: forward.Y * min(size.Y, 1), Z: forward.Z * min(size.Z, 1)}
			behind := g.ChunkAt(g.Center(Coord{}).Sub(flat.Unit().Scale(3 * size.X)))
			if flat.Len() > 0.9 && size.X == size.Y+size.Z && s.Explain(behind).Input.InFrustum {
				t.Fatalf("size %v, forward %v: %v is behind but in the frustum", size, forward, behind)
			}
			ok(t, s.Close())
		}
	}
}
