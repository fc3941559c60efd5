package vox

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

const noLayer = -1

// node is a transform, a group or a shape. Several parents may share one.
type node struct {
	local    transform
	children []int32
	layer    int32
	model    int32
	isShape  bool
	hidden   bool

	// Set by measure, for the node and what is below it.
	entered, measured        bool
	depth, instances, visits int
}

// readNode reads the fields that all three kinds start with.
func (f *file) readNode(in *fields) *node {
	id := in.int32()
	n := &node{local: identity, layer: noLayer, hidden: in.attributes().hidden}
	if f.nodes[id] != nil {
		in.fail(fmt.Errorf("node %d is declared twice", id))
	}
	f.nodes[id] = n
	return n
}

// earliest picks the key frame that applies at frame 0, in whatever order they are stored.
type earliest struct {
	frame int
	found bool
}

func (e *earliest) beatenBy(a attributes) bool {
	frame, _ := strconv.Atoi(strings.TrimSpace(a.frame)) // no number means frame 0
	if e.found && frame >= e.frame {
		return false
	}
	*e = earliest{frame, true}
	return true
}

func (f *file) readTransform(in *fields) {
	n := f.readNode(in)
	n.children = []int32{in.int32()}
	in.int32() // reserved
	n.layer = in.int32()
	var first earliest
	var key attributes
	for range in.count("frames", 4) {
		if a := in.attributes(); first.beatenBy(a) {
			key = a
		}
	}
	var err error
	if n.local, err = parseTransform(key); err != nil {
		in.fail(err)
	}
}

func (f *file) readGroup(in *fields) {
	n := f.readNode(in)
	n.children = make([]int32, in.count("children", 4))
	for i := range n.children {
		n.children[i] = in.int32()
	}
}

func (f *file) readShape(in *fields) {
	n := f.readNode(in)
	var first earliest
	for range in.count("models", 8) {
		if id := in.int32(); first.beatenBy(in.attributes()) {
			n.model, n.isShape = id, true
		}
	}
}

// instance is a model at its place in the world.
type instance struct {
	model *model
	place transform // from the model's cells to the world's
}

func (in instance) bounds() box { return in.place.applyBox(in.model.bounds) }

// flatten returns the visible instances in the order of the file.
func (f *file) flatten() ([]instance, error) {
	if len(f.nodes) == 0 {
		f.nodes[0] = &node{local: identity, layer: noLayer, isShape: len(f.models) > 0}
	}
	root := int32(math.MaxInt32) // 0 in files from MagicaVoxel
	for id := range f.nodes {
		root = min(root, id)
	}
	n, err := f.measure(root, 1)
	if err != nil {
		return nil, err
	}
	return f.place(make([]instance, 0, n.instances), n, yUp), nil
}

// measure checks the graph below a node and counts what it expands to. It works
// on each node once, so a few shared nodes that multiply are refused cheaply.
func (f *file) measure(id int32, level int) (*node, error) {
	n := f.nodes[id]
	switch {
	case n == nil:
		return nil, damaged("the scene graph refers to node %d, which is missing", id)
	case level+max(n.depth-1, 0) > maxDepth:
		return nil, fmt.Errorf("the scene graph's nesting is deeper than the limit of %d nodes; ungroup some objects", maxDepth)
	case n.measured:
		return n, nil
	case n.entered:
		return nil, damaged("the scene graph has a cycle through node %d", id)
	case n.isShape && (n.model < 0 || int(n.model) >= len(f.models)):
		return nil, damaged("node %d shows model %d, but there are only %d models", id, n.model, len(f.models))
	}
	n.entered = true
	visible := !n.hidden && (n.layer == noLayer || !f.hiddenLayers[n.layer])
	depth, shown := 0, n.children[:0]
	for _, childID := range n.children {
		child, err := f.measure(childID, level+1)
		if err != nil {
			return nil, err
		}
		depth = max(depth, child.depth)
		if !visible || child.instances == 0 {
			continue
		}
		shown = append(shown, childID)
		// The counts stop just past their limits, which matter only if the root shows them.
		n.instances = min(n.instances+child.instances, maxInstances+1)
		n.visits = min(n.visits+child.visits+1, maxVisits+1)
	}
	if visible && n.isShape && len(f.models[n.model].voxels) > 0 {
		n.instances = 1
	}
	n.children, n.depth, n.measured = shown, depth+1, true
	switch {
	case level == 1 && n.instances > instanceLimit(f.size):
		return nil, fmt.Errorf("the scene has more instances than the limit of %d for a file of its size; merge some objects", instanceLimit(f.size))
	case level == 1 && n.visits > maxVisits:
		return nil, fmt.Errorf("the scene's instances need more nodes than the limit of %d; ungroup some objects", maxVisits)
	}
	return n, nil
}

// place appends the instances below a measured node.
func (f *file) place(out []instance, n *node, parent transform) []instance {
	t := parent.after(n.local)
	if n.isShape && n.instances > 0 {
		m, centre := f.models[n.model], identity
		centre.shift = point{-m.pivot[0], -m.pivot[1], -m.pivot[2]}
		return append(out, instance{m, t.after(centre).forCells()})
	}
	for _, id := range n.children {
		out = f.place(out, f.nodes[id], t)
	}
	return out
}
