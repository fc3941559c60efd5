package streaming

import (
	"context"
	"fmt"
	"slices"

	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/demand"
	"github.com/chunkstream/chunkstream/streaming/internal/rank"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// Hint asks for the chunks around a place where no loader is yet, such as the far
// side of a portal. They become resident but not active: the tracker hears nothing.
type Hint struct {
	// Pos, Radius, Cap, View and Round mean what they do in a [Loader] with no further radii.
	Pos    Vec3
	Radius int
	Cap    Coord
	View   View
	// Urgent loads the chunks right after the nearest 27, instead of last.
	// They still never evict a visible chunk.
	Urgent bool
	Round  bool
}

// Curve is a path that something is travelling, such as a camera's flight.
type Curve interface {
	// At returns the position at t, from 0 to 1.
	At(t float64) Vec3
	// Progress returns the present t. Tick calls it.
	Progress() float64
}

// PreloadView wants the chunks of a hint until the request is cancelled.
func (s *Streamer[T]) PreloadView(h Hint) (*Request, error) {
	if err := s.usable(); err != nil {
		return nil, err
	}
	r, class := &hintTask{wants: s.front.wants}, soa.ClassHinted
	if h.Urgent {
		class = soa.ClassUrgent
	}
	if err := r.add(class, 0, Loader{Pos: h.Pos, Radius: h.Radius, Cap: h.Cap, View: h.View, Round: h.Round}); err != nil {
		return nil, err
	}
	return newRequest(r), nil
}

// Predict wants the 3×3×3 chunks at those of t = 0.25, 0.5, 0.75 and 1 that are
// still ahead on a curve, the soonest first. The request ends by itself when the
// curve's progress reaches 1.
func (s *Streamer[T]) Predict(c Curve) (*Request, error) {
	if err := s.usable(); err != nil {
		return nil, err
	}
	if c == nil {
		return nil, fmt.Errorf("%w: the curve is nil", ErrInvalid)
	}
	times := [...]float64{0.25, 0.5, 0.75, 1}
	var points [len(times)]Vec3
	for i, t := range times { // first, so that a curve that panics leaves nothing behind
		points[i] = c.At(t)
	}
	r := &hintTask{wants: s.front.wants, curve: c}
	for i, t := range times {
		if err := r.add(soa.ClassPredicted, float32(1-t), Loader{Pos: points[i], Radius: 1}); err != nil {
			r.Cancel()
			return nil, fmt.Errorf("curve at %v: %w", t, err)
		}
	}
	s.front.predictions = append(s.front.predictions, r)
	return newRequest(r), nil
}

// hint is all that a hint or a predicted point asks for.
type hint struct {
	class  soa.Class
	soon   float32
	center Coord
	zone   space.Zone
	radius int
	view   View
}

// sharedWant serves all the hints that ask for the same, so that a crowd bound for one place is ranked once.
type sharedWant struct {
	*demand.Want
	hint  hint
	users int
}

// hintTask is a hint, or the points of a prediction that are still ahead.
type hintTask struct {
	wants  *wants
	points []*sharedWant
	curve  Curve
	err    error
}

func (r *hintTask) add(class soa.Class, soon float32, l Loader) error {
	w, grid := r.wants, r.wants.tracker.grid
	l, reach, center, err := grid.place(l)
	if err != nil {
		return err
	}
	h := hint{class, soon, center, grid.region(center, reach).Load, l.Radius, l.View}
	want := w.hints[h]
	if want == nil {
		want = &sharedWant{Want: w.add(class), hint: h}
		want.Soon, w.hints[h] = soon, want
		w.set(want.Want, space.Coord(center), rank.Zones{h.zone, space.NoZone, space.NoZone}, uint32(l.Radius), l.View.inner())
		w.publish()
	}
	want.users++
	r.points = append(r.points, want)
	return nil
}

func (r *hintTask) dropFirst() {
	w, want := r.wants, r.points[0]
	r.points = r.points[1:]
	want.users--
	if want.users == 0 {
		delete(w.hints, want.hint)
		w.remove(want.Want)
		w.publish()
	}
}

func (r *hintTask) Cancel() {
	if done, err := r.Status(); !done {
		r.err = context.Canceled
	} else {
		r.err = err
	}
	for len(r.points) > 0 {
		r.dropFirst()
	}
}

func (r *hintTask) Status() (bool, error) {
	if len(r.points) > 0 && !slices.Contains(r.wants.tracker.streamers, r.wants) {
		return true, ErrClosed
	}
	done, total := r.Progress()
	return done == total, r.err
}

func (r *hintTask) Progress() (done, total int) {
	for _, want := range r.points {
		done, total = done+r.wants.chunks.ResidentIn(&want.Zones[0]), total+r.wants.tracker.shape.Count(want.Zones[0])
	}
	return done, total
}

// advancePredictions drops the points that curves have passed. A curve's Progress
// may cancel requests and make new ones, so nothing is removed from the list meanwhile.
func (w *wants) advancePredictions() {
	if len(w.predictions) == 0 {
		return
	}
	for _, r := range w.predictions {
		if len(r.points) == 0 {
			continue
		}
		for t := r.curve.Progress(); len(r.points) > 0 && t >= 1-float64(r.points[0].Soon); {
			r.dropFirst()
		}
	}
	w.predictions = slices.DeleteFunc(w.predictions, func(r *hintTask) bool { return len(r.points) == 0 })
}
