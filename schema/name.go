package schema

import (
	"regexp"
	"strings"
)

var (
	namePattern      = regexp.MustCompile(`^[a-z][a-z0-9]*(_[a-z0-9]+)*$`)
	exportedPattern  = regexp.MustCompile(`^[A-Z][A-Za-z0-9_]*$`)
	packagePattern   = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)
	jsonKeyPattern   = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*$`)
	tsModulePattern  = regexp.MustCompile(`^[A-Za-z0-9_.@#~$/-]+$`)
	refPattern       = regexp.MustCompile(`^ref *\( *(\w+) *\)$`)
	fieldPathPattern = regexp.MustCompile(`^[A-Z][A-Za-z0-9_]*(\.[A-Z][A-Za-z0-9_]*)+$`)
	wordStart        = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	separators       = regexp.MustCompile(`[^a-z0-9]+`)
)

// snake guesses the snake_case spelling of a name in another style.
func snake(s string) string {
	s = strings.ToLower(wordStart.ReplaceAllString(s, "${1}_${2}"))
	return strings.Trim(separators.ReplaceAllString(s, "_"), "_")
}
