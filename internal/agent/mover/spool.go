package mover

import (
	"cmp"
	"errors"
	"math"
	"os"
	"slices"
)

const (
	pageBytes = 16 << 10
	// maxSpoolBytes bounds the disk that a move takes. Keys beyond it wait for the next listing.
	maxSpoolBytes = 1 << 30
	// Each band of ages is about a fifth wider than the one before, and the last begins at two years.
	bandsPerDoubling, bands = 4, 26 * 4
)

// spool sorts keys roughly by age, in a file, since there can be more of them than the agent has memory for.
type spool struct {
	file *os.File
	size int64
	// full is set once the file takes no more.
	full  bool
	pages []page
	open  [bands]page
}

// page is keys of about one age. It is in the file, unless it has its content.
type page struct {
	content        []byte
	offset         int64
	length, band   int
	keys, itemSize int64
}

// newSpool makes a file with no name, which no crash can leave behind.
func newSpool(dir string) (*spool, error) {
	file, err := os.CreateTemp(dir, "keys")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &spool{file: file}, nil
}

func (s *spool) close() { _ = s.file.Close() }

func (s *spool) add(key []byte, ageSeconds, itemSize int64) {
	band := min(int(bandsPerDoubling*math.Log2(float64(max(ageSeconds, 0)+1))), bands-1)
	open := &s.open[band]
	if len(open.content)+1+len(key) > pageBytes {
		if s.full = s.full || s.size >= maxSpoolBytes || !s.write(open); s.full {
			return
		}
	}
	open.content, open.band = appendKey(open.content, key), band
	open.keys++
	open.itemSize += itemSize
}

func (s *spool) write(open *page) bool {
	if _, err := s.file.WriteAt(open.content, s.size); err != nil {
		return false
	}
	s.pages = append(s.pages, page{offset: s.size, length: len(open.content), band: open.band, keys: open.keys, itemSize: open.itemSize})
	s.size += int64(len(open.content))
	*open = page{content: open.content[:0]}
	return true
}

// newestFirst ends the adding.
func (s *spool) newestFirst() []page {
	pages := slices.DeleteFunc(append(s.pages, s.open[:]...), func(p page) bool { return p.keys == 0 })
	slices.SortStableFunc(pages, func(a, b page) int { return cmp.Compare(a.band, b.band) })
	return pages
}

// read visits a page's keys, which are part of buffer.
func (s *spool) read(p page, buffer *[pageBytes]byte, visit func(key []byte)) error {
	content := p.content
	if content == nil {
		content = buffer[:p.length]
		if _, err := s.file.ReadAt(content, p.offset); err != nil {
			return err
		}
	}
	for len(content) > 0 {
		end := 1 + int(content[0])
		visit(content[1:end])
		content = content[end:]
	}
	return nil
}
