package proxy_test

import (
	"bufio"
	"context"
	"io"
	"log/slog"
	"net"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/peer"
	"github.com/example/memcached-operator/internal/router/proxy"
	"github.com/example/memcached-operator/internal/socket"
	"github.com/example/memcached-operator/internal/table"
)

func TestProxy(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(10 * time.Second)
	RunSpecs(t, "Proxy")
}

// end is the spec's end of a connection to the proxy.
type end struct {
	net.Conn
	reader *bufio.Reader
}

func connectedPair() (end, *socket.Socket) {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	Expect(err).NotTo(HaveOccurred())
	defer listener.Close()
	ours, err := new(net.Dialer).DialContext(context.Background(), "tcp", listener.Addr().String())
	Expect(err).NotTo(HaveOccurred())
	accepted, err := listener.Accept()
	Expect(err, ours.SetDeadline(time.Now().Add(time.Minute))).NotTo(HaveOccurred())
	theirs, err := socket.Detach(accepted)
	Expect(err).NotTo(HaveOccurred())
	return end{ours, bufio.NewReader(ours)}, theirs
}

func (e end) send(text string) {
	GinkgoHelper()
	Expect(io.WriteString(e, text)).To(Equal(len(text)))
}

func (e end) expect(text string) {
	GinkgoHelper()
	got := make([]byte, len(text))
	_, err := io.ReadFull(e.reader, got)
	Expect(err).NotTo(HaveOccurred())
	Expect(string(got)).To(Equal(text))
}

// member is a proxy's only one. Its agent grants permits by itself, and the spec gives every other answer, in any order
// and of any kind. The suites of package router have the real ones.
type member struct {
	proxy            *proxy.Proxy
	agent, memcached end
	requests         chan peer.Request
	sockets          [2]chan *socket.Socket
}

func (m *member) DialAgent(ctx context.Context, _ table.Copy) (*socket.Socket, contract.Greeting, error) {
	return <-m.sockets[0], contract.Greeting{}, ctx.Err()
}

func (m *member) DialMemcached(ctx context.Context, _ contract.Greeting) (*socket.Socket, error) {
	return <-m.sockets[1], ctx.Err()
}

func startProxy(bufferBytes int) *member {
	GinkgoHelper()
	m := &member{requests: make(chan peer.Request, 100), sockets: [2]chan *socket.Socket{make(chan *socket.Socket, 1), make(chan *socket.Socket, 1)}}
	for i, ours := range []*end{&m.agent, &m.memcached} {
		var theirs *socket.Socket
		*ours, theirs = connectedPair()
		m.sockets[i] <- theirs
	}
	reports := make(chan contract.RouterReport, 100)
	var err error
	m.proxy, err = proxy.New(proxy.Options{
		BufferBytes: bufferBytes, MaxValueBytes: bufferBytes / 8, Dialer: m, Log: slog.New(slog.DiscardHandler),
		Closed: func() {}, TookUp: func(*table.Table) {}, Ready: func() {}, Report: func(report contract.RouterReport) { reports <- report },
	})
	Expect(err).NotTo(HaveOccurred())
	go func() { _ = m.proxy.Run() }()
	m.proxy.SetTable(&table.Table{
		Format: table.Format, Epoch: 1, Placement: table.Placement{Size: 1}, Members: []table.Member{{Copies: []table.Copy{{Run: 1, IP: "127.0.0.1"}}}},
		Settings: table.Settings{Timeout: time.Minute},
	})
	permitted := make(chan struct{}, 1)
	go m.runAgent(permitted)
	Eventually(reports).Should(Receive(And(HaveField("Epoch", int64(1)), HaveField("Unreached", BeEmpty()))))
	// The second ping shows that the first permit has come.
	Eventually(permitted).Should(Receive())
	Eventually(permitted).Should(Receive())
	return m
}

func (m *member) tell(message peer.Message) { _ = peer.SendOpening(m.agent, message) }

func (m *member) runAgent(permitted chan<- struct{}) {
	m.tell(&peer.Recall{Round: 1})
	var input []byte
	for chunk := make([]byte, 4096); ; {
		message, used, need, err := new(peer.Decoder).Next(input)
		if input = input[used:]; need > 0 {
			used, err = m.agent.Read(chunk)
			input = slices.Concat(input, chunk[:used])
		}
		if err != nil {
			return
		}
		switch message := message.(type) {
		case *peer.Request:
			m.requests <- *message
		case *peer.Ping:
			m.tell(&peer.Pong{Sent: message.Sent, Epoch: 1, Permit: time.Hour})
			select {
			case permitted <- struct{}{}:
			default:
			}
		}
	}
}

// awaitRequest returns what answers the agent's next request.
func (m *member) awaitRequest(command string) (answer func(reply string)) {
	GinkgoHelper()
	var request peer.Request
	Eventually(m.requests).Should(Receive(&request))
	Expect(string(request.Command)).To(Equal(command))
	return func(reply string) {
		m.tell(&peer.Result{Number: request.Number, Attempt: request.Attempt, Reply: []byte(reply)})
	}
}

func (m *member) connect() end {
	ours, theirs := connectedPair()
	DeferCleanup(func() { _ = ours.Close() })
	m.proxy.Adopt(theirs, true)
	return ours
}
