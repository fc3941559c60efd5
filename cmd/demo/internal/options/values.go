package options

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"math"
	"net"
	"strconv"
	"strings"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/streaming"
)

const (
	// The world and the renderer may allow less; they say so when they are set up.
	maxRadius  = streaming.MaxRadius - 2
	maxBudget  = 1 << 16
	maxWorkers = 1024
	maxSide    = 8192

	minScale, maxScale = 0.1, 2
)

func path(dst *string) func(string) error {
	return func(text string) error {
		if text == "" {
			return errors.New("the path is empty")
		}
		*dst = text
		return nil
	}
}

func toggle(dst *bool) func(string) error {
	return func(text string) (err error) {
		if *dst, err = strconv.ParseBool(text); err != nil {
			return errors.New("this flag takes no value")
		}
		return nil
	}
}

func whole(dst *int, lo, hi int) func(string) error {
	return func(text string) (err error) {
		if *dst, err = strconv.Atoi(strings.TrimSpace(text)); err != nil || *dst < lo || *dst > hi {
			return fmt.Errorf("want a whole number from %d to %d", lo, hi)
		}
		return nil
	}
}

func seed(dst *int64) func(string) error {
	return func(text string) (err error) {
		if *dst, err = strconv.ParseInt(strings.TrimSpace(text), 10, 64); err != nil {
			return errors.New("want a whole number that fits in 64 bits")
		}
		return nil
	}
}

// either takes one of two words, in any letter case.
func either(isSecond *bool, first, second string) func(string) error {
	return func(text string) error {
		text = strings.TrimSpace(text)
		if *isSecond = strings.EqualFold(text, second); !*isSecond && !strings.EqualFold(text, first) {
			return fmt.Errorf("want %s or %s", second, first)
		}
		return nil
	}
}

// hour takes 17:45, or the same as 17.75.
func hour(dst **float64) func(string) error {
	return func(text string) error {
		var hours, minutes int
		h, m, clock := strings.Cut(text, ":")
		v, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if clock {
			err = errors.Join(whole(&hours, 0, 24)(h), whole(&minutes, 0, 59)(m))
			v = float64(hours) + float64(minutes)/60
		}
		if err == nil && v >= 0 && v <= 24 {
			*dst = &v
			return nil
		}
		return errors.New("want a time from 0:00 to 24:00, such as 17:45")
	}
}

func size(dst *image.Point) func(string) error {
	return func(text string) error {
		w, h, _ := strings.Cut(strings.NewReplacer("X", "x", "×", "x").Replace(text), "x")
		if whole(&dst.X, 1, maxSide)(w) != nil || whole(&dst.Y, 1, maxSide)(h) != nil {
			return fmt.Errorf("want WxH, such as 1280x720, with each from 1 to %d", maxSide)
		}
		return nil
	}
}

func scale(dst *float64) func(string) error {
	return func(text string) (err error) {
		if text = strings.TrimSpace(text); strings.EqualFold(text, "auto") {
			*dst = 0
			return nil
		}
		if *dst, err = strconv.ParseFloat(text, 64); err == nil && *dst >= minScale && *dst <= maxScale {
			return nil
		}
		return fmt.Errorf("want auto, or a number from %v to %v", minScale, maxScale)
	}
}

// address keeps the page on loopback unless a host is named, since it has no login.
func address(dst *string) func(string) error {
	return func(text string) error {
		if !strings.Contains(text, ":") {
			text = ":" + text
		}
		var number int
		host, port, err := net.SplitHostPort(text)
		if err != nil || whole(&number, 0, math.MaxUint16)(port) != nil {
			return errors.New("want an address and a port, such as 127.0.0.1:8080")
		}
		*dst = net.JoinHostPort(cmp.Or(host, "127.0.0.1"), strconv.Itoa(number))
		return nil
	}
}

func parseCamera(text string, c *camera.Camera) error {
	fields := strings.Split(text, ",")
	values := []*float64{&c.Pos.X, &c.Pos.Y, &c.Pos.Z, &c.Yaw, &c.Pitch}
	if len(fields) != len(values) {
		return fmt.Errorf("want five numbers x,y,z,yaw,pitch, such as 0,80,0,45,-20, and not %d", len(fields))
	}
	for i, field := range fields {
		v, err := strconv.ParseFloat(strings.TrimSpace(field), 64)
		if err != nil || math.IsNaN(v) || math.IsInf(v, 0) {
			return fmt.Errorf("%s is %q; want a finite number", [...]string{"x", "y", "z", "yaw", "pitch"}[i], field)
		}
		*values[i] = v
	}
	if math.Abs(c.Pitch) > 90 {
		return fmt.Errorf("pitch is %v; want degrees from -90 (down) to 90 (up)", c.Pitch)
	}
	c.Turn(0, 0)
	return nil
}
