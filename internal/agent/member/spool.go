package member

import (
	"cmp"
	"encoding/binary"
	"errors"
	"math"
	"os"
	"slices"
)

const (
	pageBytes = 16 << 10
	// Each band of ages is about a fifth wider than the one before, and the last begins at two years.
	bandsPerDoubling, ageBands = 4, 26 * 4
)

// spool sorts keys roughly by age, in a file, since there can be more of them than the agent has memory for.
type spool struct {
	file  *os.File
	size  int64
	pages []page
	open  [2 * ageBands]page
}

// page is keys of about one age. It is in the file, unless it has its content.
type page struct {
	content        []byte
	offset         int64
	length, band   int
	keys, itemSize int64
}

// newNamelessFile makes one that no crash can leave behind.
func newNamelessFile(dir string) (*os.File, error) {
	file, err := os.CreateTemp(dir, "keys")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func newSpool(dir string) (*spool, error) {
	file, err := newNamelessFile(dir)
	return &spool{file: file}, err
}

func (s *spool) close() { _ = s.file.Close() }

// add takes an item on disk for older than any in memory.
func (s *spool) add(key []byte, ageSeconds, itemSize int64, isOnDisk bool) error {
	band := min(int(bandsPerDoubling*math.Log2(float64(max(ageSeconds, 0)+1))), ageBands-1)
	if isOnDisk {
		band += ageBands
	}
	open := &s.open[band]
	if len(open.content)+1+len(key)+binary.MaxVarintLen64 > pageBytes {
		if _, err := s.file.WriteAt(open.content, s.size); err != nil {
			return err
		}
		s.pages = append(s.pages, page{offset: s.size, length: len(open.content), band: band, keys: open.keys, itemSize: open.itemSize})
		s.size += int64(len(open.content))
		*open = page{content: open.content[:0]}
	}
	open.content = binary.AppendVarint(append(append(open.content, byte(len(key))), key...), itemSize) //nolint:gosec // A key has 250 bytes at most.
	open.band, open.keys, open.itemSize = band, open.keys+1, open.itemSize+itemSize
	return nil
}

// newestFirst ends the adding.
func (s *spool) newestFirst() []page {
	pages := slices.DeleteFunc(append(s.pages, s.open[:]...), func(p page) bool { return p.keys == 0 })
	slices.SortStableFunc(pages, func(a, b page) int { return cmp.Compare(a.band, b.band) })
	return pages
}

// read returns a page's content, which may be part of buffer.
func (s *spool) read(p page, buffer *[pageBytes]byte) ([]byte, error) {
	if p.content != nil {
		return p.content, nil
	}
	_, err := s.file.ReadAt(buffer[:p.length], p.offset)
	return buffer[:p.length], err
}

func cutEntry(content []byte) (key []byte, itemSize int, rest []byte) {
	end := 1 + int(content[0])
	size, count := binary.Varint(content[end:])
	return content[1:end], int(size), content[end+count:]
}
