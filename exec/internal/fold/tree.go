package fold

import "github.com/moteql/moteql/exec/internal/state"

// tree combines slots that leave in any order. Nodes is a binary heap whose
// second half, the leaves, holds the slots in the order they came, with 0 for
// those gone. Each inner node has a slot for the merge of its children.
type tree struct {
	Nodes      []int32
	Used, Live int32 // leaves handed out, and still held
}

func (t *tree) root() int32 {
	if t.Live == 0 {
		return 0
	}
	return t.Nodes[1]
}

func (f *Fold) addLeaf(t *tree, slot int32) {
	if int(t.Used) == len(t.Nodes)/2 {
		f.rebuild(t, 2*int(t.Live)+1)
	}
	f.groups.Leaves = state.Cover(f.groups.Leaves, int(slot)+1)
	f.groups.Leaves[slot] = int32(len(t.Nodes)/2) + t.Used
	t.Used++
	t.Live++
	f.setLeaf(t, f.groups.Leaves[slot], slot)
}

func (f *Fold) removeLeaf(t *tree, slot int32) {
	if t.Live--; t.Live == 0 {
		f.release(t)
		*t = tree{}
	} else {
		f.setLeaf(t, f.groups.Leaves[slot], 0)
	}
}

func (f *Fold) setLeaf(t *tree, at, slot int32) {
	t.Nodes[at] = slot
	for at /= 2; at > 0; at /= 2 {
		f.merge(t.Nodes[at], t.Nodes[2*at], t.Nodes[2*at+1])
	}
}

// rebuild closes the gaps between the leaves, in a tree with room for at least so many.
func (f *Fold) rebuild(t *tree, room int) {
	leaves := 1
	for leaves < room {
		leaves *= 2
	}
	nodes := make([]int32, leaves, 2*leaves)
	for _, slot := range t.Nodes[len(t.Nodes)/2:] {
		if slot != 0 {
			f.groups.Leaves[slot] = int32(len(nodes))
			nodes = append(nodes, slot)
		}
	}
	f.release(t)
	t.Nodes, t.Used = nodes[:2*leaves], t.Live
	f.groups.Bytes += 4 * len(t.Nodes)
	for at := leaves - 1; at > 0; at-- {
		t.Nodes[at] = f.slots.Take()
		f.merge(t.Nodes[at], t.Nodes[2*at], t.Nodes[2*at+1])
	}
}

func (f *Fold) release(t *tree) {
	for at := 1; at < len(t.Nodes)/2; at++ {
		f.slots.Retire(t.Nodes[at])
	}
	f.groups.Bytes -= 4 * len(t.Nodes)
}
