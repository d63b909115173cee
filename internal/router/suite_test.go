package router_test

import (
	"bufio"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/test/support/agentpod"
	"github.com/example/memcached-operator/test/support/realmemcached"
	"github.com/example/memcached-operator/test/support/routerpod"
)

func TestRouter(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(30 * time.Second)
	SetDefaultEventuallyPollingInterval(5 * time.Millisecond)
	RunSpecs(t, "Router", realmemcached.Linux)
}

const unavailable = "SERVER_ERROR the member that has this key does not answer"

var (
	plain                         realmemcached.Access
	newest, shipped, shippedAgent string
	cache                         *routerpod.Cache
	router                        *routerpod.Pod
)

var _ = BeforeSuite(func() {
	info, _ := debug.ReadBuildInfo()
	race := slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	shippedAgent, shipped = agentpod.Build(false), agentpod.BuildCommand("router", false)
	if agentpod.Program, routerpod.Program = shippedAgent, shipped; race {
		agentpod.Program = agentpod.Build(true)
		routerpod.Program = agentpod.BuildCommand("router", true)
		// The race detector makes a large move several times slower.
		SetDefaultEventuallyTimeout(2 * time.Minute)
	}
	newest = realmemcached.Newest()
})

var _ = BeforeEach(func() {
	cache = routerpod.NewCache()
	router = cache.NewRouter()
})

// serve starts the router in front of so many members.
func serve(members int) {
	GinkgoHelper()
	cache.Serve(cache.StartMembers(newest, members), router)
}

func startBare(program string) (address string) {
	GinkgoHelper()
	port := realmemcached.FreePort()
	realmemcached.Start(program, port, fmt.Sprint("--port=", port))
	return realmemcached.Address(port)
}

// conversation is a connection that lasts for the spec.
type conversation struct {
	net.Conn
	replies *bufio.Reader
}

func connect(address string) conversation {
	GinkgoHelper()
	return connectWith(plain, address)
}

// connectTo goes around the routers.
func connectTo(member *routerpod.Pod) conversation {
	GinkgoHelper()
	return connectWith(member.Access(), member.Address())
}

func connectWith(access realmemcached.Access, address string) conversation {
	GinkgoHelper()
	conn, err := access.Dial(context.Background(), "tcp", address)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { _ = conn.Close() })
	Expect(conn.SetDeadline(time.Now().Add(time.Minute))).To(Succeed())
	return conversation{conn, bufio.NewReader(conn)}
}

func (c conversation) send(text string) {
	GinkgoHelper()
	_, err := io.WriteString(c, text)
	Expect(err).NotTo(HaveOccurred())
}

func (c conversation) read(count int) []byte {
	GinkgoHelper()
	data := make([]byte, count)
	_, err := io.ReadFull(c.replies, data)
	Expect(err).NotTo(HaveOccurred())
	return data
}

// say sends commands, and returns their replies' lines. A value is one line, whatever it holds.
func (c conversation) say(commands ...string) []string {
	GinkgoHelper()
	c.send(strings.Join(commands, "\r\n") + "\r\nmn\r\n")
	return c.hear()
}

func (c conversation) hear() (lines []string) {
	GinkgoHelper()
	for {
		line, err := c.replies.ReadString('\n')
		Expect(err).NotTo(HaveOccurred(), "after %q", lines)
		if line = strings.TrimSuffix(line, "\r\n"); line == "MN" {
			return lines
		}
		lines = append(lines, line)
		words := strings.Split(line, " ")
		if at, hasValue := map[string]int{"VALUE": 3, "VA": 1}[words[0]]; hasValue {
			size, _ := strconv.Atoi(words[at])
			lines = append(lines, string(c.read(size + 2)[:size]))
		}
	}
}

func set(key, value string) string {
	return fmt.Sprintf("set %s 0 0 %d\r\n%s", key, len(value), value)
}

func hit(key, value string) []string {
	return []string{fmt.Sprintf("VALUE %s 0 %d", key, len(value)), value, "END"}
}

var miss = []string{"END"}

// packet is a request or a reply of the binary protocol.
type packet struct {
	Opcode             byte
	Status             uint16
	Opaque             uint32
	Token              uint64
	Extras, Key, Value string
}

func (p packet) String() string {
	header := binary.BigEndian.AppendUint16([]byte{0x80, p.Opcode}, uint16(len(p.Key)))
	header = binary.BigEndian.AppendUint32(append(header, byte(len(p.Extras)), 0, 0, 0), uint32(len(p.Extras+p.Key+p.Value)))
	return string(binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32(header, p.Opaque), p.Token)) + p.Extras + p.Key + p.Value
}

func (c conversation) readPacket() packet {
	GinkgoHelper()
	header := c.read(24)
	Expect(header[0]).To(BeEquivalentTo(0x81))
	body := string(c.read(int(binary.BigEndian.Uint32(header[8:]))))
	key := int(header[4])
	value := key + int(binary.BigEndian.Uint16(header[2:]))
	return packet{
		header[1], binary.BigEndian.Uint16(header[6:]), binary.BigEndian.Uint32(header[12:]), binary.BigEndian.Uint64(header[16:]),
		body[:key], body[key:value], body[value:],
	}
}

func (c conversation) call(request packet) packet {
	GinkgoHelper()
	c.send(request.String())
	return c.readPacket()
}

func (c conversation) expectClosed() {
	GinkgoHelper()
	_, err := c.replies.ReadByte()
	Expect(err).To(Or(MatchError(io.EOF), MatchError(ContainSubstring("reset"))))
}
