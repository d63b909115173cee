package member

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"errors"
	"io"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/example/memcached-operator/internal/memcached"
	"github.com/example/memcached-operator/internal/peer"
	"github.com/example/memcached-operator/internal/table"
)

const (
	// maxDumps bounds the disk that clients' listings take.
	maxDumps = 4
	// dumpLifetime is how long one may take to be read.
	dumpLifetime = time.Hour
)

// dump lists a member's keys for a client. It goes through a file, since memcached holds a lock that other clients
// need for as long as its reader makes it wait. It runs beside the loop.
func (m *member) dump(conn *tls.Conn) {
	var request peer.List
	if errors.Join(conn.SetDeadline(time.Now().Add(dumpLifetime)), peer.ReceiveOpening(conn, &request)) != nil {
		return
	}
	defer m.dumps.Add(-1)
	if m.dumps.Add(1) > maxDumps {
		_ = peer.SendOpening(conn, &peer.Listed{IsBusy: true})
		return
	}
	file, err := newNamelessFile(m.config.StateDir)
	if err != nil {
		m.log.Error("Cannot list the keys for a client", "error", err)
		return
	}
	defer file.Close()
	holder := m.holderOf(request)
	if holder != nil {
		err = holder.dumpInto(file, request)
	}
	switch {
	case holder == nil || errors.Is(err, memcached.ErrCrawlerBusy) || m.holderOf(request) == nil:
		_ = peer.SendOpening(conn, &peer.Listed{IsChanging: true})
	case err != nil:
		m.log.Error("Cannot list the keys for a client", "error", err)
	case peer.SendOpening(conn, &peer.Listed{}) == nil:
		_, _ = io.Copy(conn, file)
	}
}

// holderOf returns the run that has all of a share's items and no void one, or nil.
func (m *member) holderOf(request peer.List) (holder *run) {
	m.poller.Await(func() {
		if at := slices.IndexFunc(m.runs, func(r *run) bool { return r.replica.Run == request.Run && r.replica.Holds(request.Share) }); at >= 0 {
			holder = m.runs[at]
		}
	})
	return holder
}

// dumpInto leaves the file at its start.
func (r *run) dumpInto(file *os.File, request peer.List) error {
	lines := bufio.NewWriterSize(file, 64<<10)
	err := r.client.Dump(r.ctx, func(item *memcached.DumpedItem) error {
		if request.Classes&(1<<(item.Class&63)) == 0 || !request.Share.Contains(table.Hash(item.Key)) {
			return nil
		}
		before, rest, _ := bytes.Cut(item.Line, []byte(" cas="))
		_, after, _ := bytes.Cut(rest, []byte(" "))
		line := strconv.AppendUint(append(append(lines.AvailableBuffer(), before...), " cas="...), r.tokens.ToClient(item.CAS), 10)
		_, err := lines.Write(append(append(append(line, ' '), after...), '\n'))
		return err
	})
	if err != nil {
		return err
	}
	_, _ = lines.WriteString("END\n")
	if err := lines.Flush(); err != nil {
		return err
	}
	_, err = file.Seek(0, io.SeekStart)
	return err
}
