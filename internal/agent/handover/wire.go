package handover

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/example/memcached-operator/internal/agent/memfile"
	"github.com/example/memcached-operator/internal/contract"
)

// A call goes:
//
//	successor                 predecessor
//	request       ->
//	              <-          offer          the call ends here unless it is offerReady
//	order         ->                         the predecessor stops memcached, for good
//	              <-          manifest       proof that it has; then the pages or the items
//	Outcome       ->                         once the new memcached answers
//
// Each message is a length and JSON. Fields may be added within a version of the protocol.

type request struct {
	// Predecessor is the UID of the pod that the caller means to reach.
	Predecessor string `json:"predecessor"`
	// Format is nil where the caller wants the predecessor stopped, and nothing of it.
	Format *memfile.Format `json:"format"`
}

type offerKind string

const (
	// offerReady comes from a pod that serves the member.
	offerReady offerKind = "ready"
	// offerBusy comes from one that is in the middle of another handover.
	offerBusy offerKind = "busy"
	// offerStopped comes from one that has served, and has stopped for good.
	offerStopped offerKind = "stopped"
	// offerWithdrawn comes from one that has never served, and now never will.
	offerWithdrawn offerKind = "withdrawn"
	// offerWrongPod comes from another pod of the cache, at an address that was reused.
	offerWrongPod offerKind = "wrong-pod"
)

type offer struct {
	Kind offerKind `json:"kind"`
	// Path and Pages are forecasts, for the successor to prepare by.
	Path  contract.Path   `json:"path,omitempty"`
	Pages memfile.PageSet `json:"pages,omitempty"`
	Bytes int64           `json:"bytes,omitempty"`
	Items int64           `json:"items,omitempty"`
}

type order struct {
	Stop bool `json:"stop"`
}

type manifest struct {
	Path contract.Path `json:"path"`
	// Why tells why the path is NoPath.
	Why   string          `json:"why,omitempty"`
	State memfile.State   `json:"state"`
	Pages memfile.PageSet `json:"pages,omitempty"`
	// Items is how many there are, on the path ByItems. Fewer may follow.
	Items int64 `json:"items,omitempty"`
}

type message interface {
	request | offer | order | manifest | contract.Outcome
}

// maxMessageBytes holds the page set of the largest cache.
const maxMessageBytes = 1 << 20

func writeMessage[M message](to io.Writer, content M) error {
	body, err := json.Marshal(content)
	if err != nil {
		return err
	}
	_, err = to.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...)) //nolint:gosec // The reader bounds it.
	return err
}

func readMessage[M message](from io.Reader) (content M, err error) {
	var length uint32
	if err := binary.Read(from, binary.BigEndian, &length); err != nil {
		return content, err
	}
	if length > maxMessageBytes {
		return content, fmt.Errorf("a message of %d bytes is too long", length)
	}
	body := make([]byte, length)
	if _, err := io.ReadFull(from, body); err != nil {
		return content, err
	}
	return content, json.Unmarshal(body, &content)
}

// An item is a header of these fields, its key and its value. A key length of 0 ends the items.
const (
	itemHeaderBytes = 1 + 2 + 4 + 4 + 4 + 4 + 8
	maxValueBytes   = 1 << 30
)

var errBadItem = errors.New("an item's length is out of range")

func appendItem(to []byte, item *memfile.Item) []byte {
	to = append(to, byte(len(item.Key))) //nolint:gosec // A key has 250 bytes at most.
	to = binary.BigEndian.AppendUint16(to, item.Marks)
	to = binary.BigEndian.AppendUint32(to, item.ValueBytes)
	to = binary.BigEndian.AppendUint32(to, item.ClientFlags)
	to = binary.BigEndian.AppendUint32(to, item.LastUsed)
	to = binary.BigEndian.AppendUint32(to, item.Expiry)
	to = binary.BigEndian.AppendUint64(to, item.CAS)
	return append(to, item.Key...)
}

// readItem reads up to an item's value, and reuses the memory of item.Key. It reports whether there was one.
func readItem(from *bufio.Reader, item *memfile.Item) (bool, error) {
	first, err := from.Peek(1)
	if err != nil || first[0] == 0 {
		return false, err
	}
	keyBytes := int(first[0])
	header, err := from.Peek(itemHeaderBytes + keyBytes)
	if err != nil {
		return false, err
	}
	*item = memfile.Item{
		Marks:       binary.BigEndian.Uint16(header[1:]),
		ValueBytes:  binary.BigEndian.Uint32(header[3:]),
		ClientFlags: binary.BigEndian.Uint32(header[7:]),
		LastUsed:    binary.BigEndian.Uint32(header[11:]),
		Expiry:      binary.BigEndian.Uint32(header[15:]),
		CAS:         binary.BigEndian.Uint64(header[19:]),
		Key:         append(item.Key[:0], header[itemHeaderBytes:]...),
	}
	if keyBytes > memfile.MaxKeyBytes || item.ValueBytes > maxValueBytes {
		return false, errBadItem
	}
	_, err = from.Discard(len(header))
	return err == nil, err
}
