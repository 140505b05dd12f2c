package state

import "slices"

// Numbers hands out small numbers, for use as indexes. They start at 1, so that
// 0 can stand for none.
type Numbers struct {
	Highest int32
	Spare   []int32
	// Retired numbers are not handed out before Recycle, since work that is
	// waiting to be done in bulk may still name them.
	Retired []int32
}

// Take returns a number that is not in use.
func (n *Numbers) Take() int32 {
	if last := len(n.Spare) - 1; last >= 0 {
		x := n.Spare[last]
		n.Spare = n.Spare[:last]
		return x
	}
	n.Highest++
	return n.Highest
}

// TakeAll fills a list as Take would, one by one.
func (n *Numbers) TakeAll(list []int32) {
	kept := max(0, len(n.Spare)-len(list))
	reused := copy(list, n.Spare[kept:])
	slices.Reverse(list[:reused])
	n.Spare = n.Spare[:kept]
	for i := reused; i < len(list); i++ {
		list[i] = n.Take()
	}
}

// Retire gives a number back.
func (n *Numbers) Retire(x int32) { n.Retired = append(n.Retired, x) }

// Recycle makes the retired numbers available, the oldest first: that keeps
// neighbours in time neighbours in memory.
func (n *Numbers) Recycle() {
	slices.Reverse(n.Retired)
	n.Spare, n.Retired = append(n.Spare, n.Retired...), n.Retired[:0]
}

// Bound returns a length that every number so far can index.
func (n *Numbers) Bound() int { return int(n.Highest) + 1 }

// Size returns the bytes held.
func (n *Numbers) Size() int { return SizeOf(n.Spare) + SizeOf(n.Retired) }
