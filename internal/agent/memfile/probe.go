package memfile

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"runtime"
	"strconv"
	"strings"

	"github.com/example/memcached-operator/internal/agent/child"
)

// ErrNotUnderstood comes with a usable File whose Format is not Understood.
var ErrNotUnderstood = errors.New("this memcached lays out its items in an unknown way")

type sample struct {
	key, value  string
	clientFlags uint32
}

// Probe proves that memcached starts with a memory file at path, and learns the file's format. It
// then takes sample items out of the file, builds a new one of them, and has memcached serve that.
// No client may reach what start starts.
func Probe(ctx context.Context, path string, start Starter) (*File, error) {
	file := &File{path: path}
	if err := file.wipe(); err != nil {
		return nil, err
	}
	process, err := start(ctx, child.Extra{Args: file.args()})
	if err != nil {
		return nil, err
	}
	defer process.Kill()
	samples, err := file.learn(ctx, process)
	if err != nil {
		return nil, fmt.Errorf("probing memcached: %w", err)
	}
	process.Kill()
	if err := file.roundTrip(ctx, samples, start); err != nil {
		return file, fmt.Errorf("%w: %w", ErrNotUnderstood, err)
	}
	file.Format.Understood = true
	return file, nil
}

// learn stores the samples, and stops memcached.
func (f *File) learn(ctx context.Context, process *child.Process) ([]sample, error) {
	general, generalErr := process.Admin.Stats(ctx, "")
	slabs, slabsErr := process.Admin.Stats(ctx, "slabs")
	if err := errors.Join(generalErr, slabsErr); err != nil {
		return nil, err
	}
	f.Format = Format{Version: general["version"], Architecture: runtime.GOARCH, Settings: map[string]string{}}
	// With a memory file, every class has a page from the start, and so is listed.
	for class := 1; ; class++ {
		slotBytes, err := strconv.Atoi(slabs[fmt.Sprint(class, ":chunk_size")])
		if err != nil {
			break
		}
		f.Format.SlotBytes = append(f.Format.SlotBytes, slotBytes)
	}

	var stored []sample
	for _, s := range []sample{{"plain", "value", 0}, {"flagged", "", 0xdeadbeef}, {"chunked!", strings.Repeat("0123456789", 60_000), 7}} {
		// The last is too large for some settings, under which no item is ever chunked.
		reply, err := process.Admin.Do(ctx, fmt.Sprintf("set %s %d 1000 %d\r\n%s", s.key, s.clientFlags, len(s.value), s.value))
		if err != nil {
			return nil, err
		}
		if reply == "STORED\r\n" {
			stored = append(stored, s)
		}
	}

	process.Quiesce(ctx)
	var err error
	if f.probed, err = f.stop(ctx, process); err != nil {
		return nil, err
	}
	for _, setting := range comparedSettings {
		f.Format.Settings[setting] = f.probed[setting]
	}
	_, f.Format.KeepsFlushCAS = f.probed["oldest_cas"]
	return stored, nil
}

func (f *File) roundTrip(ctx context.Context, samples []sample, start Starter) error {
	if f.Format.number("slab_page_size") != PageBytes || len(f.Format.SlotBytes) == 0 || len(samples) == 0 {
		return errors.New("its slabs are of another kind")
	}
	if err := f.rebuild(); err != nil {
		return err
	}
	process, err := f.Load(ctx, start)
	if err != nil {
		return err
	}
	defer process.Kill()
	for _, s := range samples {
		reply, err := process.Admin.Do(ctx, "mg "+s.key+" v f t")
		if err != nil {
			return err
		}
		// The TTL is a little under the 1000 s that it was.
		if !strings.HasPrefix(reply, fmt.Sprintf("VA %d f%d t9", len(s.value), s.clientFlags)) || !strings.HasSuffix(reply, "\n"+s.value+terminator) {
			return fmt.Errorf("the sample %q came back changed", s.key)
		}
	}
	return nil
}

// rebuild replaces the probed file by one that is built from its items.
func (f *File) rebuild() error {
	state, stateErr := f.probed.state()
	usage, usageErr := f.Usage()
	if err := errors.Join(stateErr, usageErr); err != nil {
		return err
	}
	old, err := f.Map(nil)
	if err != nil {
		return err
	}
	defer old.Close()
	old.frugal = true
	reader, err := old.Read(state, usage.Pages)
	if err != nil {
		return err
	}
	// The old mapping outlives its file's name.
	if err := f.Reserve(nil); err != nil {
		return err
	}
	fresh, err := f.Map(nil)
	if err != nil {
		return err
	}
	defer fresh.Close()
	fresh.frugal = true
	builder := fresh.Build(state)
	for item := reader.Next(); item != nil; item = reader.Next() {
		var value bytes.Buffer
		if err := reader.WriteValue(&value); err != nil {
			return err
		}
		if err := builder.Add(item, bufio.NewReader(&value)); err != nil {
			return err
		}
	}
	return f.Seal(builder.Finish(), 0)
}
