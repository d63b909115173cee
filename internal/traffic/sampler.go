// Package traffic finds the keys, prefixes and clients that have made the most requests in the last seconds, from a
// sample of constant size. It does no I/O.
package traffic

import (
	"math/rand/v2"
	"net/netip"
	"slices"
	"time"
)

const (
	// Window is how far back a sampler remembers, in whole seconds.
	Window = 10 * time.Second
	// A key with 1% of a busy router's requests is sampled 50 to 100 times in a window.
	maxSamplesPerSecond = 1024
	keyBlockBytes       = 8 << 10
)

// Request is one for a key, which has ended.
type Request struct {
	Key           []byte
	Client        netip.Addr
	Member, Bytes int32
	IsRead, IsHit bool
}

// Second has the samples of one. Each stands for weight requests. It does not change once it is over.
type Second struct {
	began    time.Duration
	weight   int
	requests []Request
}

// Sampler gives every request of a second the same chance. The zero value is ready for use.
type Sampler struct {
	// skipped is how many requests are still to pass before the next sample.
	skipped int
	current Second
	past    []Second
	// keys is the block that takes the next keys, which saves an allocation for each.
	keys []byte
}

// Takes must be called for each request, and followed by Add where it is true.
func (s *Sampler) Takes() bool {
	s.skipped--
	return s.skipped < 0
}

// Add keeps a copy of a request that Takes has chosen.
func (s *Sampler) Add(request Request) {
	if cap(s.keys)-len(s.keys) < len(request.Key) {
		s.keys = make([]byte, 0, keyBlockBytes)
	}
	s.keys = append(s.keys, request.Key...)
	request.Key = s.keys[len(s.keys)-len(request.Key):]
	second := &s.current
	second.weight, second.requests = max(1, second.weight), append(second.requests, request)
	if len(second.requests) == maxSamplesPerSecond {
		second.weight, second.requests = 2*second.weight, slices.DeleteFunc(second.requests, func(Request) bool { return rand.N(2) == 0 }) //nolint:gosec // It is no secret.
	}
	s.skip()
}

// skip varies the gap, or requests that come in a pattern could be missed every time.
func (s *Sampler) skip() { s.skipped = rand.N(2*s.current.weight - 1) } //nolint:gosec // It is no secret.

// Advance must be called several times a second.
func (s *Sampler) Advance(now time.Duration) {
	if now-s.current.began < time.Second {
		return
	}
	// A new slice, since Recent has handed out the last.
	s.past = append(slices.DeleteFunc(slices.Clone(s.past), func(past Second) bool { return now-past.began > Window+time.Second/2 }), s.current)
	s.current = Second{began: now, weight: max(1, s.current.weight*len(s.current.requests)/(maxSamplesPerSecond*3/4))}
	s.skip()
}

// Recent returns what the sampler has, which any goroutine may read.
func (s *Sampler) Recent() Recent {
	if len(s.past) == 0 {
		return Recent{}
	}
	return Recent{s.past, s.current.began - s.past[0].began}
}
