package memfile

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"time"

	"github.com/example/memcached-operator/internal/agent/child"
)

// stopTimeout is far more than a stop takes. memcached has been seen to hang in one.
const stopTimeout = 5 * time.Second

// File is the memory file of one memcached. Probe makes it.
type File struct {
	Format Format

	path   string
	probed meta
}

func (f *File) wipe() error {
	for _, path := range []string{f.metaPath(), f.path} {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// Stop stops memcached for good, and returns the state that goes with the file. Whatever the error,
// memcached answers no client once this has returned.
func (f *File) Stop(ctx context.Context, process *child.Process) (State, error) {
	lines, err := f.stop(ctx, process)
	if err != nil {
		return State{}, err
	}
	return lines.state()
}

// stop does not wait for the exit, which unmaps the file at length: memcached saves its state only
// once its threads have ended and its connections are closed.
func (f *File) stop(ctx context.Context, process *child.Process) (meta, error) {
	ctx, cancel := context.WithTimeout(ctx, stopTimeout)
	defer cancel()
	go process.StopGracefully(ctx)
	for poll := time.Tick(time.Millisecond); ; {
		select {
		case <-poll:
			if lines, err := f.readMeta(); err == nil {
				return lines, nil
			}
		case <-process.Done():
			return f.readMeta()
		case <-ctx.Done():
			process.Kill()
			return nil, errors.New("memcached hung in stopping")
		}
	}
}

// PageSet has one bit for each page of a file.
type PageSet []byte

// Has reports whether a page is in the set.
func (s PageSet) Has(page int) bool {
	return page/8 < len(s) && s[page/8]&(1<<(page%8)) != 0
}

// Runs yields the offset and the length, in bytes, of each run of the set's pages below a limit.
func (s PageSet) Runs(limit int) iter.Seq2[int64, int64] {
	return func(yield func(offset, length int64) bool) {
		for page := 0; page < limit; page++ {
			first := page
			for page < limit && s.Has(page) {
				page++
			}
			if page > first && !yield(int64(first)*PageBytes, int64(page-first)*PageBytes) {
				return
			}
		}
	}
}

// Bytes is the size of the set's pages below a limit.
func (s PageSet) Bytes(limit int) (total int64) {
	for _, length := range s.Runs(limit) {
		total += length
	}
	return total
}

// Usage tells which pages of a file matter.
type Usage struct {
	Pages PageSet
	// LoadsWrongly is true where a page begins with the head of a chunked item. memcached would load
	// that page into the class of the chunks, and later take it apart by the wrong slot size.
	LoadsWrongly bool
}

// Usage is exact once memcached has stopped, and a guess until then. memcached keeps the first header
// of an unused page zeroed.
func (f *File) Usage() (Usage, error) {
	file, err := os.Open(f.path)
	if err != nil {
		return Usage{}, err
	}
	defer file.Close()
	usage := Usage{Pages: make(PageSet, (f.Format.Pages()+7)/8)}
	var header [headerBytes]byte
	for page := range f.Format.Pages() {
		if _, err := file.ReadAt(header[:], int64(page)*PageBytes); err != nil {
			return Usage{}, err
		}
		if header != [headerBytes]byte{} {
			usage.Pages[page/8] |= 1 << (page % 8)
		}
		usage.LoadsWrongly = usage.LoadsWrongly || f.Format.Understood && order.Uint16(header[flagsAt:])&flagChunked != 0
	}
	return usage, nil
}

// copyBytes fits in a processor's cache.
const copyBytes = 256 << 10

// eachBlock opens the file, and has move read or write some of its pages, a block at a time and in order.
func (f *File) eachBlock(pages PageSet, move func(file *os.File, block []byte, offset int64) error) error {
	file, err := os.OpenFile(f.path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	block := make([]byte, copyBytes)
	for offset, length := range pages.Runs(f.Format.Pages()) {
		for end := offset + length; offset < end; offset += copyBytes {
			if err := move(file, block, offset); err != nil {
				return err
			}
		}
	}
	return nil
}

// WritePages sends pages of the file.
func (f *File) WritePages(to io.Writer, pages PageSet) error {
	return f.eachBlock(pages, func(file *os.File, block []byte, offset int64) (err error) {
		if _, err = file.ReadAt(block, offset); err == nil {
			_, err = to.Write(block)
		}
		return err
	})
}

// ReadPages fills a reserved file from what WritePages sent.
func (f *File) ReadPages(from io.Reader, pages PageSet) error {
	return f.eachBlock(pages, func(file *os.File, block []byte, offset int64) (err error) {
		if _, err = io.ReadFull(from, block); err == nil {
			_, err = file.WriteAt(block, offset)
		}
		return err
	})
}

// Reserve starts a new file, and has the kernel find the memory for some pages now, while the
// predecessor still serves.
func (f *File) Reserve(pages PageSet) error {
	if err := f.wipe(); err != nil {
		return err
	}
	file, err := os.OpenFile(f.path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := file.Truncate(int64(f.Format.Pages()) * PageBytes); err != nil {
		return err
	}
	for offset, length := range pages.Runs(f.Format.Pages()) {
		allocate(file, offset, length)
	}
	return nil
}
