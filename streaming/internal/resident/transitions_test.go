package resident

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestTheStepsAreThoseOfTheDocumentedDiagram(t *testing.T) {
	page, err := os.ReadFile("../../../docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	_, diagram, _ := strings.Cut(string(page), "stateDiagram")
	diagram, _, _ = strings.Cut(diagram, "```")
	var drawn, coded []string
	for _, edge := range regexp.MustCompile(`\w+ --> \w+`).FindAllString(diagram, -1) {
		drawn = append(drawn, strings.ToLower(edge))
	}
	for from, next := range steps {
		for _, to := range next {
			coded = append(coded, State(from).String()+" --> "+to.String())
		}
	}
	slices.Sort(drawn)
	slices.Sort(coded)
	if !slices.Equal(drawn, coded) {
		t.Errorf("the diagram has\n%s\nand the code\n%s", strings.Join(drawn, "\n"), strings.Join(coded, "\n"))
	}
}
