package proxy

import "math/bits"

const (
	minBufferBytes = 256
	maxSpareBytes  = 8 << 20
)

// buffer holds bytes in memory from a pool. It has no memory while it is empty.
type buffer struct {
	// data ends with the content, which begins at start. Append to it only what reserve has made room for.
	data  []byte
	start int
}

func (b *buffer) bytes() []byte { return b.data[b.start:] }
func (b *buffer) size() int     { return len(b.data) - b.start }

// pool lends memory in powers of two, and knows how much is out.
type pool struct {
	held, spareBytes int
	spare            [bits.UintSize][][]byte
}

// reserve makes room for more bytes, and returns the slice to append them to.
func (p *pool) reserve(b *buffer, more int) []byte {
	if cap(b.data)-len(b.data) >= more {
		return b.data
	}
	content := b.bytes()
	// Moving the content down must free at least as much as it copies.
	if len(content)+more <= cap(b.data) && b.start >= len(content) {
		b.data, b.start = append(b.data[:0], content...), 0
		return b.data
	}
	grown := append(p.take(max(len(content)+more, 2*len(content))), content...)
	p.release(b)
	b.data = grown
	return grown
}

func (p *pool) write(b *buffer, data []byte) {
	b.data = append(p.reserve(b, len(data)), data...)
}

func (p *pool) consume(b *buffer, count int) {
	if b.start += count; b.size() == 0 {
		p.release(b)
	}
}

func (p *pool) take(size int) []byte {
	class := bits.Len(uint(max(size, minBufferBytes) - 1))
	p.held += 1 << class
	spare := p.spare[class]
	if len(spare) == 0 {
		return make([]byte, 0, 1<<class)
	}
	data := spare[len(spare)-1]
	spare[len(spare)-1] = nil
	p.spare[class], p.spareBytes = spare[:len(spare)-1], p.spareBytes-1<<class
	return data
}

func (p *pool) release(b *buffer) {
	size := cap(b.data)
	if p.held -= size; size > 0 && p.spareBytes+size <= maxSpareBytes {
		class := bits.Len(uint(size - 1))
		p.spare[class], p.spareBytes = append(p.spare[class], b.data[:0]), p.spareBytes+size
	}
	*b = buffer{}
}
