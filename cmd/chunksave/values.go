package main

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/chunkstream/chunkstream/streaming"
)

func formatBox(b streaming.Box) string {
	return fmt.Sprintf("%d,%d,%d:%d,%d,%d", b.Min.X, b.Min.Y, b.Min.Z, b.Max.X, b.Max.Y, b.Max.Z)
}

// parseBox reads what formatBox wrote.
func parseBox(text string) (streaming.Box, error) {
	first, last, _ := strings.Cut(text, ":")
	whole := func(s string) (int64, error) { return strconv.ParseInt(s, 10, 32) }
	lo, loOK := parseTriple(first, whole)
	hi, hiOK := parseTriple(last, whole)
	box := streaming.Box{
		Min: streaming.Coord{X: int32(lo[0]), Y: int32(lo[1]), Z: int32(lo[2])},
		Max: streaming.Coord{X: int32(hi[0]), Y: int32(hi[1]), Z: int32(hi[2])},
	}
	switch {
	case !loOK || !hiOK:
		return box, errors.New("want two chunks in the int32 range, such as -8,0,-8:7,0,7")
	case box.Empty():
		return box, errors.New("the box is empty: its first corner must be the lower one on every axis")
	}
	return box, nil
}

func parseChunkSize(text string) (streaming.Vec3, error) {
	v, ok := parseTriple(text, func(s string) (float64, error) { return strconv.ParseFloat(s, 64) })
	if !ok || !(min(v[0], v[1], v[2]) >= 0 && max(v[0], v[1], v[2]) <= math.MaxFloat64) {
		return streaming.Vec3{}, errors.New("want three numbers that are not negative, such as 16,0,16")
	}
	return streaming.Vec3{X: v[0], Y: v[1], Z: v[2]}, nil
}

func parseTriple[T any](text string, parse func(string) (T, error)) (values [3]T, ok bool) {
	parts := strings.Split(text, ",")
	if len(parts) != len(values) {
		return values, false
	}
	for i, part := range parts {
		var err error
		if values[i], err = parse(strings.TrimSpace(part)); err != nil {
			return values, false
		}
	}
	return values, true
}
