//go:build unix

package scripts

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	fenced   = regexp.MustCompile("(?s)```.*?```")
	link     = regexp.MustCompile(`\]\(([^):]+)\)`) // with no scheme, so within the repository
	heading  = regexp.MustCompile(`(?m)^#+ (.*)`)
	notInURL = regexp.MustCompile(`[^\pL\pN _-]`)
)

// matches returns the first group of each match in a page, outside its code blocks.
func matches(t *testing.T, pattern *regexp.Regexp, page string) (found []string) {
	t.Helper()
	text, err := os.ReadFile(page)
	check(t, err)
	for _, match := range pattern.FindAllStringSubmatch(fenced.ReplaceAllString(string(text), ""), -1) {
		found = append(found, match[1])
	}
	return found
}

func anchorOf(title string) string {
	return strings.ReplaceAll(notInURL.ReplaceAllString(strings.ToLower(title), ""), " ", "-")
}

func manual(t *testing.T) []string {
	t.Helper()
	pages, err := filepath.Glob("../docs/*.md")
	check(t, err)
	if len(pages) == 0 {
		t.Fatal("docs has no page")
	}
	return pages
}

func TestEveryLinkInTheManualLeadsSomewhere(t *testing.T) {
	for _, page := range append(manual(t), "../README.md", "../CONTRIBUTING.md") {
		for _, target := range matches(t, link, page) {
			file, anchor, _ := strings.Cut(target, "#")
			path := page
			if file != "" {
				path = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(path); err != nil {
				t.Errorf("%s links to %s: %v", page, target, err)
			} else if anchor != "" && !slices.ContainsFunc(matches(t, heading, path), func(title string) bool { return anchorOf(title) == anchor }) {
				t.Errorf("%s links to %s, which has no such heading", page, target)
			}
		}
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	listed := matches(t, link, "../README.md")
	for _, page := range manual(t) {
		if !slices.Contains(listed, strings.TrimPrefix(page, "../")) {
			t.Errorf("the README does not link to %s", page)
		}
	}
}
