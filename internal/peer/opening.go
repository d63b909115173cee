package peer

import (
	"encoding/binary"
	"io"
)

// maxOpeningBytes bounds a Hello or a Welcome.
const maxOpeningBytes = 4 << 10

// SendOpening sends a link's first message.
func SendOpening(to io.Writer, message Message) error {
	_, err := to.Write(new(Encoder).Append(nil, message))
	return err
}

// ReceiveOpening takes a link's first message, which must be of the given one's type, and no byte more.
func ReceiveOpening(from io.Reader, into Message) error {
	var header [HeaderBytes]byte
	if _, err := io.ReadFull(from, header[:]); err != nil {
		return err
	}
	size := binary.BigEndian.Uint32(header[:])
	if size == 0 || size > maxOpeningBytes {
		return ErrMalformed
	}
	body := make([]byte, size)
	if _, err := io.ReadFull(from, body); err != nil {
		return err
	}
	reader := codec{mode: reading, data: body[1:]}
	if into.fields(&reader); reader.failed || kind(body[0]) != into.kind() {
		return ErrMalformed
	}
	return nil
}
