package realmemcached

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/bradfitz/gomemcache/memcache"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

const clientTimeout, firstDialTimeout = 10 * time.Second, 3 * time.Second

// Access is how a client gets in. The zero value is plaintext with no login.
type Access struct {
	TLS *tls.Config
	// Login is "username password".
	Login string
}

// connect tries a second source port if the first gets no answer. A node remembers an unanswered connection
// to a pod that is gone for two minutes, and sends a later one from the same port there too.
func connect(ctx context.Context, network, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, clientTimeout)
	defer cancel()
	conn, err := (&net.Dialer{Timeout: firstDialTimeout}).DialContext(ctx, network, address)
	failed, isNetwork := errors.AsType[net.Error](err)
	if !isNetwork || !failed.Timeout() {
		return conn, err
	}
	if conn, err = new(net.Dialer).DialContext(ctx, network, address); err == nil {
		AddReportEntry("an unanswered dial", failed.Error())
	}
	return conn, err
}

// Dial connects and logs in.
func (a Access) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := connect(ctx, network, address)
	if err != nil {
		return nil, err
	}
	if a.TLS != nil {
		secure := tls.Client(conn, a.TLS)
		if err := secure.HandshakeContext(ctx); err != nil {
			return nil, errors.Join(err, conn.Close())
		}
		conn = secure
	}
	if a.Login != "" {
		reply, err := exchange(conn, fmt.Sprintf("set login 0 0 %d\r\n%s", len(a.Login), a.Login))
		if err != nil || reply != "STORED" {
			return nil, errors.Join(fmt.Errorf("logging in: %q", reply), err, conn.Close())
		}
	}
	return conn, nil
}

func exchange(conn net.Conn, request string) (string, error) {
	_ = conn.SetDeadline(time.Now().Add(clientTimeout))
	defer func() { _ = conn.SetDeadline(time.Time{}) }()
	if _, err := fmt.Fprint(conn, request, "\r\n"); err != nil {
		return "", err
	}
	reader := bufio.NewReader(conn)
	var reply strings.Builder
	for {
		line, err := reader.ReadString('\n')
		reply.WriteString(line)
		if err != nil || !strings.HasPrefix(line, "STAT ") && !strings.HasPrefix(line, "VA ") {
			return strings.TrimSpace(reply.String()), err
		}
	}
}

// Ask sends one request on a new connection, and returns the reply.
func (a Access) Ask(address, request string) (string, error) {
	conn, err := a.Dial(context.Background(), "tcp", address)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	return exchange(conn, request)
}

// Ping fails unless a new connection can read from the cache.
func (a Access) Ping(address string) error {
	reply, err := a.Ask(address, "get absent")
	if err == nil && reply != "END" {
		return errors.New(reply)
	}
	return err
}

// Stat returns one of memcached's statistics.
func (a Access) Stat(address, name string) (value int64) {
	GinkgoHelper()
	reply, err := a.Ask(address, "stats")
	Expect(err).NotTo(HaveOccurred())
	_, rest, _ := strings.Cut(reply, "STAT "+name+" ")
	Expect(fmt.Sscan(rest, &value)).To(Equal(1), "no %s in %s", name, reply)
	return value
}

// ServedCertificate is the one that a new connection is shown.
func (a Access) ServedCertificate(address string) (*x509.Certificate, error) {
	conn, err := Access{TLS: a.TLS}.Dial(context.Background(), "tcp", address)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	return conn.(*tls.Conn).ConnectionState().PeerCertificates[0], nil
}

// Client returns a gomemcache client that lasts for the spec.
func (a Access) Client(servers ...string) *memcache.Client {
	client := memcache.New(servers...)
	client.Timeout, client.DialContext = clientTimeout, a.Dial
	DeferCleanup(func() { _ = client.Close() })
	return client
}

// Value is the value that Fill gives a key.
func Value(key string, size int) string {
	return strings.Repeat(key+";", size/(len(key)+1)+1)[:size]
}

// Fill stores count items as fast as memcached takes them, under keys made of prefix and a number.
func (a Access) Fill(address, prefix string, count, size int) {
	GinkgoHelper()
	conn, err := a.Dial(context.Background(), "tcp", address)
	Expect(err).NotTo(HaveOccurred())
	defer conn.Close()
	writer := bufio.NewWriterSize(conn, 1<<20)
	for i := range count {
		key := fmt.Sprint(prefix, i)
		fmt.Fprintf(writer, "set %s 0 0 %d noreply\r\n%s\r\n", key, size, Value(key, size))
		// The sockets can hold more than a slow server stores within one timeout.
		if (i+1)%20_000 == 0 || i+1 == count {
			Expect(writer.Flush()).To(Succeed())
			Expect(exchange(conn, "mn")).To(Equal("MN"))
		}
	}
}

// Count returns how many of Fill's items, numbered from first up to end, are there. It fails on a wrong value.
func (a Access) Count(address, prefix string, first, end, size int) int {
	GinkgoHelper()
	client, found := a.Client(address), 0
	for start := first; start < end; start += 500 {
		var keys []string
		for i := start; i < min(start+500, end); i++ {
			keys = append(keys, fmt.Sprint(prefix, i))
		}
		items, err := client.GetMulti(keys)
		Expect(err).NotTo(HaveOccurred())
		for key, item := range items {
			if string(item.Value) != Value(key, size) {
				Fail("a wrong value for " + key)
			}
		}
		found += len(items)
	}
	return found
}

// Scrape returns the text of an address's /metrics.
func Scrape(address string) (string, error) {
	request, err := http.NewRequestWithContext(context.Background(), http.MethodGet, "http://"+address+"/metrics", nil)
	if err != nil {
		return "", err
	}
	response, err := (&http.Client{Timeout: clientTimeout, Transport: &http.Transport{DisableKeepAlives: true}}).Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}
