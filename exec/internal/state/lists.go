package state

// Lists is a set of numbered lists of numbers from 1 up. A number is in one list
// at a time. The zero Lists has only empty lists.
type Lists struct {
	Ends  []Link // of each list: its last and first number
	Links []Link // of each number
}

// Link is a pair of neighbours; 0 is none.
type Link struct{ Prev, Next int32 }

// Append puts x at the end of a list.
func (l *Lists) Append(list, x int32) {
	l.Ends, l.Links = Cover(l.Ends, int(list)+1), Cover(l.Links, int(x)+1)
	ends := &l.Ends[list]
	l.Links[x] = Link{Prev: ends.Prev}
	if ends.Prev == 0 {
		ends.Next = x
	} else {
		l.Links[ends.Prev].Next = x
	}
	ends.Prev = x
}

// Remove takes x out of the list that it is in. Next(x) stays as it was.
func (l *Lists) Remove(list, x int32) {
	link := l.Links[x]
	if link.Prev == 0 {
		l.Ends[list].Next = link.Next
	} else {
		l.Links[link.Prev].Next = link.Next
	}
	if link.Next == 0 {
		l.Ends[list].Prev = link.Prev
	} else {
		l.Links[link.Next].Prev = link.Prev
	}
}

// First returns a list's first number, or 0.
func (l *Lists) First(list int32) int32 {
	if int(list) >= len(l.Ends) {
		return 0
	}
	return l.Ends[list].Next
}

// Next returns the number after x, or 0.
func (l *Lists) Next(x int32) int32 { return l.Links[x].Next }

// Drain empties a list and returns its first number, from which Next still leads through the rest.
func (l *Lists) Drain(list int32) int32 {
	first := l.First(list)
	if first != 0 {
		l.Ends[list] = Link{}
	}
	return first
}

// Size returns the bytes held.
func (l *Lists) Size() int { return SizeOf(l.Ends) + SizeOf(l.Links) }
