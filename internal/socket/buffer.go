package socket

import "math/bits"

const (
	minBufferBytes = 256
	// A buffer above maxRoundedBytes has just the size asked for, and is not kept.
	maxRoundedBytes = 4 << 20
)

// Buffer holds bytes in memory from a Pool. It has no memory while it is empty.
type Buffer struct {
	// Data ends with the content, which begins at start. Append to it only what Reserve has made room for.
	Data  []byte
	start int
}

// Bytes is the content.
func (b *Buffer) Bytes() []byte { return b.Data[b.start:] }

// Size is that of the content.
func (b *Buffer) Size() int { return len(b.Data) - b.start }

// Room is the size that the content can reach with no more memory.
func (b *Buffer) Room() int { return cap(b.Data) - b.start }

// Pool lends memory in powers of two.
type Pool struct {
	// Held is how much is out. MaxSpareBytes is how much it keeps of what has come back.
	Held, MaxSpareBytes int

	spareBytes int
	spare      [bits.UintSize][][]byte
}

// Reserve makes room for more bytes, and returns the slice to append them to.
func (p *Pool) Reserve(b *Buffer, more int) []byte {
	if cap(b.Data)-len(b.Data) >= more {
		return b.Data
	}
	content := b.Bytes()
	// Moving the content down must free at least as much as it copies.
	if len(content)+more <= cap(b.Data) && b.start >= len(content) {
		b.Data, b.start = append(b.Data[:0], content...), 0
		return b.Data
	}
	grown := append(p.take(max(len(content)+more, 2*len(content))), content...)
	p.Release(b)
	b.Data = grown
	return grown
}

// Write adds to the content.
func (p *Pool) Write(b *Buffer, data []byte) {
	b.Data = append(p.Reserve(b, len(data)), data...)
}

// Consume drops the start of the content.
func (p *Pool) Consume(b *Buffer, count int) {
	if b.start += count; b.Size() == 0 {
		p.Release(b)
	}
}

// Shrink gives back the memory that the content does not need.
func (p *Pool) Shrink(b *Buffer) {
	if b.Size() > 0 {
		content := append(p.take(b.Size()), b.Bytes()...)
		p.Release(b)
		b.Data = content
	}
}

func (p *Pool) take(size int) []byte {
	if size > maxRoundedBytes {
		p.Held += size
		return make([]byte, 0, size)
	}
	class := bits.Len(uint(max(size, minBufferBytes) - 1))
	p.Held += 1 << class
	spare := p.spare[class]
	if len(spare) == 0 {
		return make([]byte, 0, 1<<class)
	}
	data := spare[len(spare)-1]
	spare[len(spare)-1] = nil
	p.spare[class], p.spareBytes = spare[:len(spare)-1], p.spareBytes-1<<class
	return data
}

// Release empties a buffer.
func (p *Pool) Release(b *Buffer) {
	size := cap(b.Data)
	if p.Held -= size; size > 0 && size <= maxRoundedBytes && p.spareBytes+size <= p.MaxSpareBytes {
		class := bits.Len(uint(size - 1))
		p.spare[class], p.spareBytes = append(p.spare[class], b.Data[:0]), p.spareBytes+size
	}
	*b = Buffer{}
}
