package camera_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/streaming"
)

var (
	home = camera.Camera{Yaw: 170, Pitch: -20}
	away = camera.Camera{Pos: vec{X: 1000.1}, Yaw: -150, Pitch: 20, FOV: 80}
)

func TestFlightEasesAlongTheCurveThatItAnnounces(t *testing.T) {
	f := camera.NewFlight(home, away, 10*time.Second)
	var curve streaming.Curve = f
	var steps []float64
	for last := home; f.IsAnimating(); {
		cam := f.Advance(time.Second)
		if !near(cam.Pos, curve.At(curve.Progress())) {
			t.Fatalf("at %v the camera is at %v, off its curve", curve.Progress(), cam.Pos)
		}
		steps, last = append(steps, cam.Pos.X-last.Pos.X), cam
	}
	if len(steps) != 10 || steps[0] <= 0 || steps[0] > steps[4]/4 || steps[9] > steps[4]/4 {
		t.Errorf("the steps are %v; want ten, gentle at both ends", steps)
	}
	if f.At(-1) != home.Pos || f.At(2) != away.Pos {
		t.Error("the curve goes on past its ends")
	}
}

func TestHalfwayIsInTheMiddleAndTurnedTheShortWay(t *testing.T) {
	f := camera.NewFlight(home, away, 2*time.Second)
	if got := f.Advance(time.Second); !near(got.Pos, vec{X: 500.05}) || got.Yaw != -170 || got.Pitch != 0 || got.FOV != 70 {
		t.Errorf("got %+v", got)
	}
}

func TestFlightArrivesExactlyAndCompletesOnce(t *testing.T) {
	for duration, step := range map[time.Duration]time.Duration{time.Second: math.MaxInt64, 0: 0, -time.Second: 0} {
		f := camera.NewFlight(home, away, duration)
		if !f.IsAnimating() || f.TakeCompleted() || f.Progress() != 0 {
			t.Errorf("a new flight of %v is not at its start", duration)
		}
		for _, first := range []bool{true, false} {
			if got := f.Advance(step); got != away || f.IsAnimating() || f.TakeCompleted() != first || f.Progress() != 1 {
				t.Errorf("a flight of %v ended at %+v as %+v", duration, got, f)
			}
		}
	}
}

func TestFlightNeverRunsBackwards(t *testing.T) {
	f := camera.NewFlight(home, away, 2*time.Second)
	if f.Advance(time.Second) != f.Advance(-time.Hour) {
		t.Error("a negative step moved the camera")
	}
}

func TestCancelledFlightStaysPutAndNeverCompletes(t *testing.T) {
	f := camera.NewFlight(home, away, 2*time.Second)
	stopped := f.Advance(time.Second)
	f.Cancel()
	if f.Advance(time.Hour) != stopped || f.IsAnimating() || f.TakeCompleted() || f.Progress() != 1 {
		t.Errorf("got %+v", f)
	}
}

func TestZeroFlightIsOver(t *testing.T) {
	var f camera.Flight
	if f.Advance(time.Second) != (camera.Camera{}) || f.IsAnimating() || f.TakeCompleted() || f.Progress() != 1 {
		t.Errorf("got %+v", f)
	}
}

func ExampleFlight() {
	flight := camera.NewFlight(camera.Camera{}, camera.Camera{Pos: streaming.Vec3{X: 640}}, 4*time.Second)
	// streamer.Predict(flight) would now load ahead of it.
	for flight.IsAnimating() {
		cam := flight.Advance(time.Second)
		fmt.Println(cam.Pos.X, flight.TakeCompleted())
	}
	// Output:
	// 100 false
	// 320 false
	// 540 false
	// 640 true
}
