package plugin

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"os"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/example/memcached-operator/internal/memcached"
)

// busyPatience is how long a listing waits for another to end, or for memcached's own crawl.
const busyPatience = time.Minute

// listedItem lasts until the next. Its times are in seconds since 1970, or 0 for never.
type listedItem struct {
	Key                                  []byte
	Bytes, ValueBytes, Expires, LastUsed int64
}

// list visits the items at an entrance whose keys have a prefix, and counts all.
func (v *visitor) list(ctx context.Context, pod *corev1.Pod, prefix string, count *atomic.Int64, visit func(listedItem) error) error {
	wanted := []byte(unquoted(prefix))
	take := func(item *memcached.DumpedItem) error {
		if count.Add(1); !bytes.HasPrefix(item.Key, wanted) {
			return nil
		}
		return visit(listedItem{item.Key, item.Size, item.ValueBytes(), item.Expires, item.LastUsed})
	}
	return v.stay(ctx, pod, func(ctx context.Context, admin *memcached.Client) error {
		err := admin.Dump(ctx, take)
		for began := time.Now(); errors.Is(err, memcached.ErrCrawlerBusy) && time.Since(began) < busyPatience && sleep(ctx, time.Second); {
			err = admin.Dump(ctx, take)
		}
		return err
	})
}

// spool keeps items in a file, so that any number takes the same memory.
type spool struct {
	file    *os.File
	out     *bufio.Writer
	encoder *gob.Encoder
	count   int
}

func newSpool() (*spool, error) {
	file, err := os.CreateTemp("", "kubectl-memcached-")
	if err != nil {
		return nil, err
	}
	// Where an open file can be removed, no way of ending leaves the keys behind.
	_ = os.Remove(file.Name())
	out := bufio.NewWriter(file)
	return &spool{file: file, out: out, encoder: gob.NewEncoder(out)}, nil
}

func (s *spool) add(item listedItem) error {
	s.count++
	return s.encoder.Encode(item)
}

func (s *spool) replay(visit func(listedItem) error) error {
	err := s.out.Flush()
	_, failure := s.file.Seek(0, 0)
	decoder := gob.NewDecoder(bufio.NewReader(s.file))
	err = cmp.Or(err, failure)
	for left := s.count; left > 0 && err == nil; left-- {
		var item listedItem
		if err = decoder.Decode(&item); err == nil {
			err = visit(item)
		}
	}
	return err
}

func (s *spool) close() {
	_ = s.file.Close()
	_ = os.Remove(s.file.Name())
}

// listAside returns a spool with the items, which the caller must close.
func (v *visitor) listAside(ctx context.Context, pod *corev1.Pod, prefix string, count *atomic.Int64) (*spool, error) {
	items, err := newSpool()
	if err != nil {
		return nil, err
	}
	if err := v.list(ctx, pod, prefix, count, items.add); err != nil {
		items.close()
		return nil, err
	}
	return items, nil
}
