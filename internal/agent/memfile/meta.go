package memfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

// State is what memcached must know, beside the file, to carry on from it.
type State struct {
	// Now is memcached's own clock at the stop, in seconds. No wall clock is part of the state, so
	// those of two nodes need not agree.
	Now     uint32 `json:"now"`
	NextCAS uint64 `json:"nextCAS"`
	// FlushTime and FlushCAS mark the last flush_all, which memcached applies lazily. The time may be still to come.
	FlushTime uint32 `json:"flushTime"`
	FlushCAS  uint64 `json:"flushCAS"`
	HashPower uint32 `json:"hashPower"`
	// Base is the address at which the file was mapped, which its pointers are relative to.
	Base uint64 `json:"base"`
}

const (
	minHashPower = 12
	maxHashPower = 32
)

func (s *State) isGone(item *Item) bool {
	expired := item.Expiry != 0 && item.Expiry <= s.Now
	flushed := s.FlushTime != 0 && s.FlushTime <= s.Now && (item.LastUsed <= s.FlushTime || item.CAS != 0 && item.CAS < s.FlushCAS)
	return expired || flushed
}

// meta is the .meta file that memcached writes beside the memory file when it stops.
type meta map[string]string

var errIncompleteMeta = errors.New("memcached did not save its state")

func parseMeta(text string) (meta, error) {
	lines := meta{}
	for line := range strings.Lines(text) {
		if entry, ok := strings.CutPrefix(line, "K"); ok && strings.HasSuffix(entry, "\n") {
			key, value, _ := strings.Cut(strings.TrimSuffix(entry, "\n"), " ")
			lines[key] = value
		}
	}
	// memcached writes this line last.
	if lines["mmap_oldbase"] == "" {
		return nil, errIncompleteMeta
	}
	return lines, nil
}

func (m meta) state() (State, error) {
	var failures error
	number := func(key string, bits int) uint64 {
		value, err := strconv.ParseUint(m[key], 0, bits)
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s in memcached's saved state: %w", key, err))
		}
		return value
	}
	small := func(key string) uint32 { return uint32(number(key, 32) & math.MaxUint32) }
	state := State{
		Now: small("current_time"), FlushTime: small("oldest_live"), HashPower: small("hashpower"),
		NextCAS: number("current_cas", 64), Base: number("mmap_oldbase", 64),
	}
	if m["oldest_cas"] != "" {
		state.FlushCAS = number("oldest_cas", 64)
	}
	return state, failures
}

func (f *File) metaPath() string {
	return f.path + ".meta"
}

func (f *File) readMeta() (meta, error) {
	text, err := os.ReadFile(f.metaPath())
	if err != nil {
		return nil, errIncompleteMeta
	}
	return parseMeta(string(text))
}

// Seal has memcached load the file when it next starts, as if it had stopped that long ago. It must
// come last: memcached trusts a sealed file blindly.
//
// The lines are those that this memcached wrote itself when it was probed, so no text of another's reaches it.
func (f *File) Seal(state State, stoppedFor time.Duration) error {
	if state.HashPower < minHashPower || state.HashPower > maxHashPower {
		return fmt.Errorf("a hash power of %d is out of range", state.HashPower)
	}
	// memcached refuses a stop that is not a whole second past.
	stopTime := time.Now().Unix() - max(1, int64(math.Ceil(stoppedFor.Seconds())))
	lines := maps.Clone(f.probed)
	lines["stop_time"] = fmt.Sprint(stopTime)
	lines["process_started"] = fmt.Sprint(stopTime - int64(state.Now))
	lines["current_time"] = fmt.Sprint(state.Now)
	lines["current_cas"] = fmt.Sprint(state.NextCAS)
	lines["oldest_live"] = fmt.Sprint(state.FlushTime)
	lines["hashpower"] = fmt.Sprint(state.HashPower)
	lines["mmap_oldbase"] = fmt.Sprintf("%#x", state.Base)
	if f.Format.KeepsFlushCAS {
		lines["oldest_cas"] = fmt.Sprint(state.FlushCAS)
	}
	return f.writeMeta(lines)
}

// randomCAS stays below 2^53, since some clients hold a token in a float.
func randomCAS() uint64 {
	var random [8]byte
	_, _ = rand.Read(random[:])
	return 1<<40 + order.Uint64(random[:])>>12
}

func (f *File) writeMeta(lines meta) error {
	var text strings.Builder
	text.WriteString("Tmain\n")
	for _, key := range slices.Sorted(maps.Keys(lines)) {
		fmt.Fprintf(&text, "K%s %s\n", key, lines[key])
	}
	return os.WriteFile(f.metaPath(), []byte(text.String()), 0o600)
}
