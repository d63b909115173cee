package socket

import (
	"bytes"
	"crypto/tls"
	"reflect"
)

// crypto/tls keeps a buffer for each connection that is as large as the largest record which it has read, and has
// no way to give it back. That is most of what an idle client would cost. So sockets share one, and a socket keeps it
// only while it holds part of a record. The fields are private: a release of Go that changes them fails every TLS test.

// recordBuffer returns where a connection reads its records. It also drops what the handshake has left.
func recordBuffer(conn *tls.Conn) *bytes.Buffer {
	field := func(name string) *bytes.Buffer {
		value := reflect.ValueOf(conn).Elem().FieldByName(name)
		return reflect.NewAt(value.Type(), value.Addr().UnsafePointer()).Interface().(*bytes.Buffer)
	}
	records := field("rawInput")
	for _, buffer := range []*bytes.Buffer{records, field("hand")} {
		if buffer.Len() == 0 {
			*buffer = bytes.Buffer{}
		}
	}
	return records
}

// borrowRecords comes before a read.
func (s *Socket) borrowRecords() {
	if s.records.Cap() == 0 {
		*s.records, s.poller.records = s.poller.records, bytes.Buffer{}
	}
}

// returnRecords may follow only a read that found no more, since what has been decrypted lies in the same buffer.
func (s *Socket) returnRecords() {
	if s.records.Len() == 0 {
		s.poller.records, *s.records = *s.records, bytes.Buffer{}
	}
}
