package mover

import (
	"bufio"
	"bytes"
	"context"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net"
	"strings"
)

// session is a connection to the member's memcached, which has logged in.
type session struct {
	net.Conn
	replies *bufio.Reader
}

// with runs a function on a session that ends with it, or with ctx.
func (j Job) with(ctx context.Context, use func(session) error) error {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", j.Address)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	s := session{conn, bufio.NewReaderSize(conn, 64<<10)}
	if err := s.expect(fmt.Appendf(nil, "set login 0 0 %d\r\n%s\r\n", len(j.Login), j.Login), "STORED"); err != nil {
		return err
	}
	return use(s)
}

// expect sends commands, and reads up to a reply. It passes over those of keys that were already gone.
func (s session) expect(commands []byte, wanted string) error {
	if _, err := s.Write(commands); err != nil {
		return err
	}
	for {
		line, err := s.replies.ReadString('\n')
		if line = strings.TrimSpace(line); err != nil || line == wanted {
			return err
		} else if line != "NF" {
			return fmt.Errorf("memcached answered %q", line)
		}
	}
}

// list visits every key. Only the walk by hash is complete under traffic, and metadump is in every release.
func (j Job) list(ctx context.Context, visit func(key []byte)) error {
	return j.with(ctx, func(s session) error {
		if _, err := s.Write([]byte("lru_crawler metadump hash\r\n")); err != nil {
			return err
		}
		var key []byte
		for {
			line, err := s.replies.ReadSlice('\n')
			if err != nil {
				return err
			}
			if item, ok := bytes.CutPrefix(line, []byte("key=")); ok {
				escaped, _, _ := bytes.Cut(item, []byte(" "))
				if key, err = unescape(key[:0], escaped); err != nil {
					return err
				}
				visit(key)
			} else if reply := string(bytes.TrimSpace(line)); reply == "END" {
				return nil
			} else if reply != "OK" {
				return fmt.Errorf("memcached answered %q", reply)
			}
		}
	})
}

// unescape undoes percent-encoding, with no allocation for each of millions of keys.
func unescape(key, escaped []byte) (_ []byte, err error) {
	for {
		plain, rest, found := bytes.Cut(escaped, []byte("%"))
		if key = append(key, plain...); !found {
			return key, nil
		}
		digits := rest[:min(2, len(rest))]
		if key, err = hex.AppendDecode(key, digits); err != nil {
			return nil, err
		}
		escaped = rest[len(digits):]
	}
}

func (j Job) remove(ctx context.Context, queue <-chan [][]byte) error {
	return j.with(ctx, func(s session) error {
		var commands []byte
		for batch := range queue {
			commands = commands[:0]
			for _, key := range batch {
				// base64 is only for the keys that need it, since it makes a long one too long.
				if bytes.ContainsAny(key, " \r\n\x00") {
					commands = append(base64.StdEncoding.AppendEncode(append(commands, "md "...), key), " b q\r\n"...)
				} else {
					commands = append(append(append(commands, "md "...), key...), " q\r\n"...)
				}
			}
			if err := s.expect(append(commands, "mn\r\n"...), "MN"); err != nil {
				return err
			}
		}
		return nil
	})
}
