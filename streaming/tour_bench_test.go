package streaming_test

import (
	"context"
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/chunkstream/chunkstream/camera"
	. "github.com/chunkstream/chunkstream/streaming"
)

// The tour has the shape of the demo's: four flights of 32 chunks round a square,
// with a quarter turn after each. The source is slow in that it gives 4 or 16 chunks
// a frame; it counts frames and not time, so every run gives the same figures.
const (
	tourRadius        = 8
	tourAspect        = 16.0 / 9
	frameTime         = time.Second / 60
	tourLeg, tourTurn = 5 * time.Second, time.Second
	tourSide          = 32 * 32
)

type tourResult struct{ missing, loads, neverSeen, missingAtLanding int }

// onScreen tests a chunk's bounding sphere against the camera's frustum, apart from the streamer's own test.
func onScreen(cam camera.Camera) func(Coord) bool {
	up := math.Tan(camera.DefaultFOV * math.Pi / 360)
	forward := cam.Forward()
	planes := []Vec3{
		forward.Scale(up).Add(cam.Up()).Unit(), forward.Scale(up).Sub(cam.Up()).Unit(),
		forward.Scale(up * tourAspect).Add(cam.Right()).Unit(), forward.Scale(up * tourAspect).Sub(cam.Right()).Unit(),
	}
	return func(c Coord) bool {
		offset := mid(c).Sub(cam.Pos)
		for _, n := range planes {
			if offset.Dot(n) < -16*math.Sqrt(3) {
				return false
			}
		}
		return true
	}
}

func flyTour(tb testing.TB, budget int, useView, predict bool) (r tourResult) {
	cam := camera.Camera{Pos: Vec3{X: 5, Y: 70, Z: 9}, Pitch: -18}
	tracker, id := started(Loader{Pos: cam.Pos, Radius: tourRadius, UnloadRadius: tourRadius + 1})
	unseen := map[Coord]int{} // loads of each chunk since it was last on screen
	source := SourceFunc[struct{}](func(_ context.Context, c Coord) (struct{}, error) {
		unseen[c]++
		r.loads++
		return struct{}{}, nil
	})
	s := must(NewStreamer(tracker, Config[struct{}]{Source: source, Budget: budget}))
	defer s.Close()
	settle(tb, s)
	clear(unseen)
	r.loads = 0

	fly := func(to camera.Camera, duration time.Duration) (missing int) {
		flight := camera.NewFlight(cam, to, duration)
		if predict {
			must(s.Predict(flight))
			defer must(s.PreloadView(Hint{Pos: to.Pos, Radius: 1, Urgent: true})).Cancel()
		}
		for flight.IsAnimating() {
			cam = flight.Advance(frameTime)
			ok(tb, tracker.Move(id, cam.Pos))
			if useView {
				ok(tb, tracker.Look(id, cam.View(tourAspect)))
			}
			tracker.Update()
			missing = 0
			seen := onScreen(cam)
			for c := range s.Tick().Grid.Box.All() {
				if !seen(c) {
					continue
				}
				if _, resident := s.Get(c); !resident {
					missing++
				} else if n := unseen[c]; n > 0 {
					r.neverSeen += n - 1 // the earlier ones were evicted first
					delete(unseen, c)
				}
			}
			r.missing += missing
		}
		return missing
	}
	for range 4 {
		to := cam
		to.Pos = cam.Pos.Add(camera.Camera{Yaw: cam.Yaw}.Forward().Scale(tourSide))
		r.missingAtLanding += fly(to, tourLeg)
		to.Turn(90, 0)
		fly(to, tourTurn)
	}
	for _, n := range unseen {
		r.neverSeen += n
	}
	return r
}

// What a player sees: chunk-ticks on screen and missing, and loads that never reach the screen.
func BenchmarkTour(b *testing.B) {
	for _, budget := range []int{4, 16} {
		for _, order := range []struct {
			name          string
			view, predict bool
		}{{"closest_first", false, false}, {"view", true, false}, {"view_and_prediction", true, true}} {
			b.Run(fmt.Sprintf("%d_a_frame/%s", budget, order.name), func(b *testing.B) {
				r := flyTour(b, budget, order.view, order.predict)
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(float64(r.missing), "missing-chunk-ticks")
				b.ReportMetric(float64(r.missingAtLanding), "missing-at-landings")
				b.ReportMetric(float64(r.neverSeen), "loads-never-seen")
				b.ReportMetric(float64(r.loads), "loads")
			})
		}
	}
}
