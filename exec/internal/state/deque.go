package state

import (
	"slices"
	"unsafe"
)

// Deque is a queue in a ring. The zero Deque is empty.
type Deque[T any] struct {
	Ring       []T // its length is a power of two
	Head, Used int32
}

// Len returns the number of elements.
func (d *Deque[T]) Len() int { return int(d.Used) }

// At returns element i from the front.
func (d *Deque[T]) At(i int) *T { return &d.Ring[(int(d.Head)+i)&(len(d.Ring)-1)] }

// Front returns the oldest element.
func (d *Deque[T]) Front() *T { return &d.Ring[d.Head] }

// Back returns the newest element.
func (d *Deque[T]) Back() *T { return d.At(d.Len() - 1) }

// Push adds an element at the back.
func (d *Deque[T]) Push(x T) {
	if int(d.Used) == len(d.Ring) {
		d.grow()
	}
	d.Ring[int(d.Head+d.Used)&(len(d.Ring)-1)] = x
	d.Used++
}

func (d *Deque[T]) grow() {
	ring := make([]T, max(2, 2*len(d.Ring)))
	copy(ring[copy(ring, d.Ring[d.Head:]):], d.Ring[:d.Head])
	d.Ring, d.Head = ring, 0
}

// Turn moves the elements round the ring by some places, which changes only where they are in memory.
func (d *Deque[T]) Turn(places int32) {
	places &= int32(len(d.Ring) - 1)
	slices.Reverse(d.Ring)
	slices.Reverse(d.Ring[:places])
	slices.Reverse(d.Ring[places:])
	d.Head = (d.Head + places) & int32(len(d.Ring)-1)
}

// Pop removes and returns the oldest element.
func (d *Deque[T]) Pop() T {
	x := d.Ring[d.Head]
	d.Head = (d.Head + 1) & int32(len(d.Ring)-1)
	d.Used--
	return x
}

// Size returns the bytes held.
func (d *Deque[T]) Size() int { return SizeOf(d.Ring) }

// SizeOf returns the bytes in a slice's own array.
func SizeOf[T any](s []T) int {
	var element T
	return cap(s) * int(unsafe.Sizeof(element))
}

// Cover returns s with at least n elements; new ones are zero.
func Cover[T any](s []T, n int) []T {
	if n <= len(s) {
		return s
	}
	return lengthen(s, n)
}

func lengthen[T any](s []T, n int) []T {
	old := len(s)
	if n > cap(s) {
		s = slices.Grow(s, max(n, old+old/2)-old)
	}
	s = s[:n]
	clear(s[old:])
	return s
}
