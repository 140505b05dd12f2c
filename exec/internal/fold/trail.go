package fold

import (
	"slices"

	"github.com/moteql/moteql/exec/internal/state"
)

// Trail is the two stacks of queue for slots that each stay for the same time, and merges just as queue does. A group's
// slots are a chain, and leave only when the group is next asked about, so that a row touches little memory but its own group's.
type Trail struct {
	*Fold
	length uint64
	trailState
}

type trailState struct {
	Chains []chain // by group
	Links  []link  // by slot
	// Held counts the slots in chains, and Swept is that count after the last Expire.
	Held, Swept int
	Bytes       int // under Chains
}

type chain struct {
	Oldest, Newest, Front, Back int32
	// Later lists the slots that Back has merged. Following their links instead would wait for memory at each.
	Later []int32
}

type link struct {
	Time  int64
	Newer int32
}

// NewTrail returns a trail whose slots stay for so many nanoseconds. Of f's methods, those that name a group are not to be called.
func NewTrail(f *Fold, length int64) *Trail { return &Trail{Fold: f, length: uint64(length)} }

// Cover makes sure that there are n groups.
func (t *Trail) Cover(n int) { t.Chains = state.Cover(t.Chains, n) }

// Slide takes each group in turn to its time, adds its slot, and asks for its Result.
func (t *Trail) Slide(groups, slots []int32, times []int64) {
	for len(t.groups.Results) < t.asked+len(groups) {
		t.groups.Results = append(t.groups.Results, t.slots.Take())
	}
	t.Links = state.Cover(t.Links, t.slots.Bound())
	links, chains, results := t.Links, t.Chains, t.groups.Results[t.asked:][:len(groups)]
	slots, times = slots[:len(groups)], times[:len(groups)]
	merges, retired, left := t.program.merges, slices.Grow(t.slots.Retired, len(groups)), 0
	for i, group := range groups {
		c, slot, now := &chains[group], slots[i], times[i]
		for c.Oldest != 0 && uint64(now-links[c.Oldest].Time) >= t.length {
			if c.Front == 0 {
				merges, retired = turn(c.Later, merges), append(retired, c.Back)
				c.Front, c.Back, c.Later = int32(len(c.Later)), 0, c.Later[:0]
			}
			t.note(removeEdit, group, c.Oldest)
			retired, c.Oldest = append(retired, c.Oldest), links[c.Oldest].Newer
			c.Front--
			left++
		}
		if links[slot] = (link{Time: now}); c.Oldest == 0 {
			c.Oldest = slot
		} else {
			links[c.Newest].Newer = slot
		}
		if len(c.Later) == cap(c.Later) {
			t.widen(c, group)
		}
		c.Later = append(c.Later, slot)
		back, front := c.Back, int32(0)
		if c.Newest = slot; back == 0 {
			c.Back = t.slots.Take()
		}
		if c.Front > 0 {
			front = c.Oldest
		}
		merges = append(merges, merge{c.Back, back, slot}, merge{results[i], front, c.Back})
		t.note(addEdit, group, slot)
		t.note(resultEdit, group, results[i])
	}
	t.program.merges, t.slots.Retired, t.asked, t.Held = merges, retired, t.asked+len(groups), t.Held+len(groups)-left
}

// turn merges each slot with all after it. The oldest is about to go, so it needs no merge.
func turn(slots []int32, merges []merge) []merge {
	for i := len(slots) - 2; i > 0; i-- {
		merges = append(merges, merge{slots[i], slots[i], slots[i+1]})
	}
	return merges
}

// widen makes lists of odd sizes: groups that move in step would else all have their ends in the same few sets of the cache.
func (t *Trail) widen(c *chain, group int32) {
	wider := make([]int32, len(c.Later), 2+len(c.Later)*(20+int(group%8))/16)
	copy(wider, c.Later)
	t.Bytes, c.Later = t.Bytes+state.SizeOf(wider)-state.SizeOf(c.Later), wider
}

// Stale reports whether groups that have gone quiet may by now hold half of the slots.
func (t *Trail) Stale() bool { return t.Held > 2*t.Swept+len(t.Chains) }

// Expire empties the groups that have no slot left at a time.
func (t *Trail) Expire(now int64) {
	for group := range t.Chains {
		c := &t.Chains[group]
		if c.Oldest == 0 || uint64(now-t.Links[c.Newest].Time) < t.length {
			continue
		}
		for slot := c.Oldest; slot != 0; slot = t.Links[slot].Newer {
			t.note(removeEdit, int32(group), slot)
			t.slots.Retire(slot)
			t.Held--
		}
		if c.Back != 0 {
			t.slots.Retire(c.Back)
		}
		t.Bytes, *c = t.Bytes-state.SizeOf(c.Later), chain{}
	}
	t.Swept = t.Held
}

// Empty reports whether a group has no slots.
func (t *Trail) Empty(group int32) bool { return t.Chains[group].Oldest == 0 }

// State lists the trail's state, which is whole after Finish.
func (t *Trail) State(c *state.Codec) {
	t.Fold.State(c)
	state.Keep(c, &t.trailState)
}

// Size returns the bytes held.
func (t *Trail) Size() int {
	return t.Fold.Size() + state.SizeOf(t.Chains) + state.SizeOf(t.Links) + t.Bytes
}
