package natstest

import (
	"strings"
	"testing"
)

// Routes stands between the nodes of a cluster. It has a link for each ordered pair of them.
type Routes map[[2]int]*Link

// NewRoutes changes the settings of some nodes, so that they reach each other only through links.
func NewRoutes(t testing.TB, nodes []Node) Routes {
	routes := Routes{}
	if len(nodes) == 1 {
		return routes
	}
	// Nodes tell each other where the rest are. That must lead nowhere.
	nowhere := NewLink(t, []Node{{Port: nodes[0].RoutePort}})
	nowhere.Cut()
	for from := range nodes {
		nodes[from].Routes, nodes[from].Advertise = nil, strings.TrimPrefix(nowhere.URL, "nats://")
		for to := range nodes {
			if to != from {
				link := NewLink(t, []Node{{Port: nodes[to].RoutePort}})
				routes[[2]int{from, to}] = link
				nodes[from].Routes = append(nodes[from].Routes, link.URL)
			}
		}
	}
	return routes
}

// Around calls do with each link to or from a node.
func (r Routes) Around(node int, do func(*Link)) {
	for pair, link := range r {
		if pair[0] == node || pair[1] == node {
			do(link)
		}
	}
}
