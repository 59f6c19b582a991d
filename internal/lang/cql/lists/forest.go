package lists

import "math/rand/v2"

// A Forest holds any number of sequences of small numbers, each as a balanced tree that is known by its
// root. An empty tree's root is [None]. Every operation takes logarithmic time. The zero Forest has no items.
//
// The trees are treaps: a node's random priority is above those of its children.
type Forest struct {
	nodes  []node
	random rand.PCG // not seeded, so that sums of reals round alike in every run
}

type node struct {
	children     [2]int32
	parent, size int32
	priority     uint32
	changed      bool // its subtree has changed since Summarize last visited it
}

// Len returns the number of items in a tree.
func (f *Forest) Len(root int32) int {
	if root == None {
		return 0
	}
	return int(f.nodes[root].size)
}

// Insert adds an item ahead of the first one that it precedes, and returns its position. If precedes is nil, it goes last.
func (f *Forest) Insert(root *int32, item int32, precedes func(other int32) bool) (position int) {
	Reach(&f.nodes, item, node{})
	parent, link := int32(None), root
	for *link != None {
		parent = *link
		n := &f.nodes[parent]
		n.size, n.changed = n.size+1, true
		link = &n.children[0]
		if precedes == nil || !precedes(parent) {
			position, link = position+f.Len(*link)+1, &n.children[1]
		}
	}
	*link, f.nodes[item] = item, node{children: [2]int32{None, None}, parent: parent, size: 1, priority: uint32(f.random.Uint64()), changed: true}
	for n := &f.nodes[item]; n.parent != None && f.nodes[n.parent].priority < n.priority; {
		f.lift(root, item)
	}
	return position
}

// Remove takes an item out of its tree, and returns the position that it had.
func (f *Forest) Remove(root *int32, item int32) (position int) {
	n := &f.nodes[item]
	for left, right := n.children[0], n.children[1]; left != None && right != None; left, right = n.children[0], n.children[1] {
		if f.nodes[left].priority < f.nodes[right].priority {
			left = right
		}
		f.lift(root, left)
	}
	position = f.Len(n.children[0])
	for below, above := item, n.parent; above != None; below, above = above, f.nodes[above].parent {
		ancestor := &f.nodes[above]
		ancestor.size, ancestor.changed = ancestor.size-1, true
		if ancestor.children[1] == below {
			position += f.Len(ancestor.children[0]) + 1
		}
	}
	f.replace(root, item, max(n.children[0], n.children[1]))
	return position
}

// replace hangs a subtree, which may be empty, where an item hung.
func (f *Forest) replace(root *int32, item, subtree int32) {
	parent := f.nodes[item].parent
	if parent == None {
		*root = subtree
	} else {
		f.nodes[parent].children[f.side(item)] = subtree
	}
	if subtree != None {
		f.nodes[subtree].parent = parent
	}
}

// side returns 0 if an item is its parent's left child, and 1 if it is the right.
func (f *Forest) side(item int32) int {
	if f.nodes[f.nodes[item].parent].children[0] == item {
		return 0
	}
	return 1
}

// lift rotates an item above its parent.
func (f *Forest) lift(root *int32, item int32) {
	n, side := &f.nodes[item], f.side(item)
	parent, inner := n.parent, n.children[1-side]
	p := &f.nodes[parent]
	f.replace(root, parent, item)
	p.children[side], n.children[1-side], p.parent = inner, parent, item
	if inner != None {
		f.nodes[inner].parent = parent
	}
	n.size, p.size = p.size, int32(1+f.Len(p.children[0])+f.Len(p.children[1]))
	n.changed, p.changed = true, true
}

// At returns the item at a position of a tree, or [None] if there is none.
func (f *Forest) At(root int32, position int) int32 {
	for root != None {
		children := f.nodes[root].children
		switch before := f.Len(children[0]); {
		case position == before:
			return root
		case position < before:
			root = children[0]
		default:
			root, position = children[1], position-before-1
		}
	}
	return None
}

// Next returns the item that follows one in its tree, or [None].
func (f *Forest) Next(item int32) int32 {
	if next := f.nodes[item].children[1]; next != None {
		for f.nodes[next].children[0] != None {
			next = f.nodes[next].children[0]
		}
		return next
	}
	for f.nodes[item].parent != None && f.side(item) == 1 {
		item = f.nodes[item].parent
	}
	return f.nodes[item].parent
}

// Summarize visits each item of a tree whose subtree has changed since the last call, after its children.
// The caller can thus keep a summary of every subtree.
func (f *Forest) Summarize(root int32, visit func(item, left, right int32)) {
	if root == None || !f.nodes[root].changed {
		return
	}
	n := &f.nodes[root]
	f.Summarize(n.children[0], visit)
	f.Summarize(n.children[1], visit)
	visit(root, n.children[0], n.children[1])
	n.changed = false
}

// Bytes returns the memory held.
func (f *Forest) Bytes() int64 { return 24 * int64(cap(f.nodes)) }
