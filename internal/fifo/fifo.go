// Package fifo is a queue that allocates nothing once it has grown.
package fifo

// Queue is a ring. The zero value is empty.
type Queue[T any] struct {
	items       []T
	start, size int
}

// Len is the number of items.
func (q *Queue[T]) Len() int { return q.size }

// At returns an item by its distance from the oldest. The pointer lasts until the next Push or Pop.
func (q *Queue[T]) At(index int) *T {
	return &q.items[(q.start+index)&(len(q.items)-1)]
}

// Push adds an item.
func (q *Queue[T]) Push(item T) {
	if q.size == len(q.items) {
		grown := make([]T, max(8, 2*q.size))
		copy(grown[copy(grown, q.items[q.start:]):], q.items[:q.start])
		q.items, q.start = grown, 0
	}
	q.size++
	*q.At(q.size - 1) = item
}

// Pop removes the oldest item.
func (q *Queue[T]) Pop() T {
	oldest := q.At(0)
	item := *oldest
	*oldest = *new(T)
	q.start, q.size = (q.start+1)&(len(q.items)-1), q.size-1
	return item
}
