package proxy

import (
	"github.com/example/memcached-operator/internal/memcached/wire"
	"github.com/example/memcached-operator/internal/peer"
	"github.com/example/memcached-operator/internal/router/route"
)

// requestBytes is more than a peer.Request takes beside its key, its command and its data.
const requestBytes = 128

func (m *member) Send(message peer.Message) {
	m.write(message, m.proxy.encoder.Size(message))
}

// Forward writes the command anew each time, since its CAS token depends on the member.
func (m *member) Forward(forwarded route.Call, request *peer.Request) {
	c := forwarded.(*call)
	tokens := wire.Tokens(m.greeting.Instance)
	if m.proxy.route.Table().Import != nil {
		// An old server's CAS values are the tokens.
		tokens = 0
	}
	request.Command, request.Data = c.AppendLine(m.proxy.lineRoom[:0], tokens), c.value.Bytes()
	m.write(request, requestBytes+len(request.Key)+len(request.Command)+len(request.Data))
}

func (m *member) write(message peer.Message, size int) {
	p, out := m.proxy, &m.agent.Out
	out.Data = p.encoder.Append(p.pool.Reserve(out, size), message)
	m.agent.schedule(size)
}

func (m *member) agentProgressed() { m.proxy.route.AgentProgressed(m.target) }

func (m *member) parseMessages(input []byte) (used int, err error) {
	p := m.proxy
	conn := &m.agent
	// A table can take the member away, and its input with it.
	for used = conn.skipUnwanted(input); used < len(input) && conn.IsOpen() && err == nil; used += conn.skipUnwanted(input[used:]) {
		var message peer.Message
		var count int
		if message, count, conn.Need, err = p.decoder.Next(input[used:]); conn.Need > 0 {
			if !peer.IsResult(input[used:]) || conn.keepsArrival(len(input)-used) {
				break
			}
			message = p.decoder.StartOfResult(input[used:])
		}
		conn.endArrival()
		if used += count; err == nil {
			err = p.route.Receive(m.target, message)
		}
	}
	if err != nil {
		m.log.Error("Closing the link to a member's agent", "error", err)
	}
	return used, err
}
