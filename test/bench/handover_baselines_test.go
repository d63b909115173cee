//go:build bench

package bench_test

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/test/support/agentpod"
	"github.com/example/memcached-operator/test/support/pki"
	"github.com/example/memcached-operator/test/support/realmemcached"
)

const pageBytes = 1 << 20

func startBare(memoryMiB int64, args ...string) (string, *os.Process) {
	port := realmemcached.FreePort()
	args = append(args, fmt.Sprint("--port=", port), fmt.Sprint("--memory-limit=", memoryMiB))
	return realmemcached.Address(port), realmemcached.Start(realmemcached.Newest(), port, args...)
}

// floor is the time to send a memory file's used pages through a bare TLS connection into another
// file, plus the time that memcached takes to load that.
func floor(ctx context.Context, filled contents) time.Duration {
	dir := agentpod.MemoryDir()
	defer os.RemoveAll(dir)
	from, to, memoryMiB := filepath.Join(dir, "from"), filepath.Join(dir, "to"), filled.memoryMiB+39
	address, old := startBare(memoryMiB, "--memory-file="+from)
	plain.Fill(address, "key:", filled.items, filled.itemBytes)
	Expect(plain.Ask(address, "slabs automove 0")).To(Equal("OK"))
	Eventually(plain.Stat).WithArguments(address, "slab_reassign_running").Should(BeZero())
	Expect(old.Signal(syscall.SIGUSR1)).To(Succeed())
	Eventually(os.ReadFile).WithArguments(from + ".meta").ShouldNot(BeEmpty())
	// memcached takes no file that is less than a second old.
	time.Sleep(2 * time.Second)
	Expect(os.Rename(from+".meta", to+".meta")).To(Succeed())

	copying := copyOverTLS(ctx, from, to)
	began := time.Now()
	address, next := startBare(memoryMiB, "--memory-file="+to)
	Expect(plain.Ping(address)).To(Succeed())
	loading := time.Since(began)
	Expect(plain.Count(address, "key:", filled.items-10, filled.items, filled.itemBytes)).To(Equal(10))
	Expect(next.Kill()).To(Succeed())
	return copying + loading
}

func copyOverTLS(ctx context.Context, fromPath, toPath string) time.Duration {
	from, err := os.Open(fromPath)
	Expect(err).NotTo(HaveOccurred())
	defer from.Close()
	to, err := os.Create(toPath)
	Expect(err).NotTo(HaveOccurred())
	defer to.Close()
	var used []int64
	header, zeros := make([]byte, 48), make([]byte, 48)
	for offset := int64(0); ; offset += pageBytes {
		if _, err := from.ReadAt(header, offset); err != nil {
			break
		} else if !bytes.Equal(header, zeros) {
			used = append(used, offset)
		}
	}

	authority := pki.NewAuthority()
	secret := authority.Issue("floor").Secret()
	pair, err := tls.X509KeyPair(secret["tls.crt"], secret["tls.key"])
	Expect(err).NotTo(HaveOccurred())
	listener, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{Certificates: []tls.Certificate{pair}, DynamicRecordSizingDisabled: true})
	Expect(err).NotTo(HaveOccurred())
	defer listener.Close()
	go func() {
		defer GinkgoRecover()
		conn, err := listener.Accept()
		Expect(err).NotTo(HaveOccurred())
		defer conn.Close()
		page := make([]byte, pageBytes)
		for _, offset := range used {
			Expect(from.ReadAt(page, offset)).To(Equal(pageBytes))
			Expect(conn.Write(page)).To(Equal(pageBytes))
		}
	}()
	conn, err := (&tls.Dialer{Config: authority.ClientConfig("floor", nil)}).DialContext(ctx, "tcp", listener.Addr().String())
	Expect(err).NotTo(HaveOccurred())
	defer conn.Close()
	began, page := time.Now(), make([]byte, pageBytes)
	for _, offset := range used {
		Expect(io.ReadFull(conn, page)).To(Equal(pageBytes))
		Expect(to.WriteAt(page, offset)).To(Equal(pageBytes))
	}
	return time.Since(began)
}

// dumpGetSet is the time of the plain way to copy a cache: list its keys, and then get and set them in
// one pipeline. It has no TLS, and counts no stop or start.
func dumpGetSet(ctx context.Context, filled contents) time.Duration {
	fromAddress, old := startBare(filled.memoryMiB)
	toAddress, next := startBare(filled.memoryMiB)
	plain.Fill(fromAddress, "key:", filled.items, filled.itemBytes)
	Eventually(plain.Stat).WithArguments(fromAddress, "hash_is_expanding").Should(BeZero())
	from, err := plain.Dial(ctx, "tcp", fromAddress)
	Expect(err).NotTo(HaveOccurred())
	to, err := plain.Dial(ctx, "tcp", toAddress)
	Expect(err).NotTo(HaveOccurred())
	replies, sets := bufio.NewReaderSize(from, pageBytes), bufio.NewWriterSize(to, pageBytes)

	var began time.Time
	var gets bytes.Buffer
	// The crawler is busy now and then, and gives up while the hash table grows.
	Eventually(func() int {
		began = time.Now()
		fmt.Fprint(from, "lru_crawler metadump hash\r\n")
		// From 1.6.43, a dump starts with OK.
		if start, _ := replies.Peek(len("OK\r\n")); string(start) == "OK\r\n" {
			_, _ = replies.Discard(len(start))
		}
		for line, _ := replies.ReadString('\n'); strings.HasPrefix(line, "key="); line, _ = replies.ReadString('\n') {
			key, _ := url.QueryUnescape(line[len("key="):strings.IndexByte(line, ' ')])
			gets.WriteString("mg " + key + " v k f t q\r\n")
		}
		return gets.Len()
	}).ShouldNot(BeZero())
	go func() { _, _ = from.Write(append(gets.Bytes(), "mn\r\n"...)) }()
	for line, _ := replies.ReadString('\n'); strings.HasPrefix(line, "VA "); line, _ = replies.ReadString('\n') {
		fields := strings.Fields(line)
		size, _ := strconv.Atoi(fields[1])
		_, _ = sets.WriteString("set " + fields[2][1:] + " " + fields[3][1:] + " 0 " + fields[1] + " noreply\r\n")
		value, _ := replies.Peek(size + 2)
		_, _ = sets.Write(value)
		_, _ = replies.Discard(size + 2)
	}
	fmt.Fprint(sets, "mn\r\n")
	Expect(sets.Flush()).To(Succeed())
	Expect(bufio.NewReader(to).ReadString('\n')).To(Equal("MN\r\n"))
	took := time.Since(began)

	Expect(plain.Stat(toAddress, "curr_items")).To(BeEquivalentTo(filled.items))
	Expect([]error{from.Close(), to.Close(), old.Kill(), next.Kill()}).To(HaveEach(Succeed()))
	return took
}
