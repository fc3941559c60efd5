// Package worldid lets a world whose ID was corrected open what was saved under the
// old one. The old ID travels inside the new, so programs that hand a world's ID to a
// store need no change.
package worldid

import "strings"

const separator = " | formerly "

// Corrected returns the ID of a world that is now known as current, and was as former.
func Corrected(current, former string) string {
	if current == former {
		return current
	}
	return current + separator + former
}

// Current returns the ID under which a new save is made.
func Current(id string) string {
	current, _, _ := strings.Cut(id, separator)
	return current
}

// Opens reports whether a save that holds the ID stored belongs to the world id.
func Opens(id, stored string) bool {
	current, former, corrected := strings.Cut(id, separator)
	return stored == id || corrected && (stored == current || stored == former)
}
