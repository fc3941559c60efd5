package streaming

import (
	"fmt"
	"slices"
)

// Hint asks for the chunks around a place where no loader is yet, such as the far
// side of a portal. They become resident but not active: the tracker hears nothing.
type Hint struct {
	// Pos, Radius, Cap and View mean what they do in a [Loader] with no further radii.
	Pos    Vec3
	Radius int
	Cap    Coord
	View   View
	// Urgent loads the chunks right after the nearest 27, instead of last.
	// They still never evict a visible chunk.
	Urgent bool
}

// Curve is a path that something is travelling, such as a camera's flight.
type Curve interface {
	// At returns the position at t, from 0 to 1.
	At(t float64) Vec3
	// Progress returns the present t. Tick calls it.
	Progress() float64
}

// Request is a hint or a prediction that is in force. It belongs to the streamer's goroutine.
type Request struct {
	demand *demand
	rows   []int // in demand.wants
	curve  Curve
}

// Cancel ends the request. Its resident chunks stay as cached. It may be called
// again, and on a nil Request.
func (r *Request) Cancel() {
	for r != nil && len(r.rows) > 0 {
		r.dropFirst()
	}
}

func (r *Request) dropFirst() {
	r.demand.removeWant(r.rows[0])
	r.rows = r.rows[1:]
}

// add makes the request want the chunks of a checked loader's Radius.
func (r *Request) add(class Class, l Loader, reach reach, center Coord) *want {
	d := r.demand
	row := d.addWant(class)
	d.setWant(row, center, [3]Box{d.tracker.grid.around(center, reach.load), noBox, noBox}, uint32(l.Radius), l.View)
	r.rows = append(r.rows, row)
	return &d.wants.Payload()[row]
}

// PreloadView wants the chunks of a hint until the request is cancelled.
func (s *Streamer[T]) PreloadView(h Hint) (*Request, error) {
	if s.closed {
		return nil, ErrClosed
	}
	l, reach, center, err := s.demand.tracker.grid.place(Loader{Pos: h.Pos, Radius: h.Radius, Cap: h.Cap, View: h.View})
	if err != nil {
		return nil, err
	}
	r, class := &Request{demand: s.demand}, ClassHinted
	if h.Urgent {
		class = ClassUrgent
	}
	r.add(class, l, reach, center)
	return r, nil
}

// Predict wants the 3×3×3 chunks at those of t = 0.25, 0.5, 0.75 and 1 that are
// still ahead on a curve, the soonest first. The request ends by itself when the
// curve's progress reaches 1.
func (s *Streamer[T]) Predict(c Curve) (*Request, error) {
	if s.closed {
		return nil, ErrClosed
	}
	if c == nil {
		return nil, fmt.Errorf("%w: the curve is nil", ErrInvalid)
	}
	r := &Request{demand: s.demand, curve: c}
	for _, t := range [4]float64{0.25, 0.5, 0.75, 1} {
		l, reach, center, err := s.demand.tracker.grid.place(Loader{Pos: c.At(t), Radius: 1})
		if err != nil {
			r.Cancel()
			return nil, fmt.Errorf("curve at %v: %w", t, err)
		}
		r.add(ClassPredicted, l, reach, center).soon = float32(1 - t)
	}
	s.predictions = append(s.predictions, r)
	return r, nil
}

func (s *Streamer[T]) advancePredictions() {
	s.predictions = slices.DeleteFunc(s.predictions, func(r *Request) bool {
		for len(r.rows) > 0 && r.curve.Progress() >= 1-float64(s.demand.wants.Payload()[r.rows[0]].soon) {
			r.dropFirst()
		}
		return len(r.rows) == 0
	})
}
