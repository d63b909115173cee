package peer

// A message's kind and the order of its fields are the protocol. A later release may add fields at the end,
// which an earlier one skips.

type kind uint8

const (
	kindHello kind = iota + 1
	kindWelcome
	kindTable
	kindRequest
	kindResult
	kindPing
	kindPong
	kindRecall
	kindWitnessRequest
	kindWitnessGrant
	kindFollow
	kindEntry
	kindAck
	kindLeaseRequest
	kindLeaseGrant
	kindRelease
	kindGoodbye
	kindUsed
	kindList
	kindListed
)

func newMessages() []Message {
	return []Message{
		new(Hello), new(Welcome), new(Table), new(Request), new(Result), new(Ping), new(Pong), new(Recall), new(WitnessRequest),
		new(WitnessGrant), new(Follow), new(Entry), new(Ack), new(LeaseRequest), new(LeaseGrant), new(Release), new(Goodbye), new(Used),
		new(List), new(Listed),
	}
}

func (*Hello) kind() kind          { return kindHello }
func (*Welcome) kind() kind        { return kindWelcome }
func (*Table) kind() kind          { return kindTable }
func (*Request) kind() kind        { return kindRequest }
func (*Result) kind() kind         { return kindResult }
func (*Ping) kind() kind           { return kindPing }
func (*Pong) kind() kind           { return kindPong }
func (*Recall) kind() kind         { return kindRecall }
func (*WitnessRequest) kind() kind { return kindWitnessRequest }
func (*WitnessGrant) kind() kind   { return kindWitnessGrant }
func (*Follow) kind() kind         { return kindFollow }
func (*Entry) kind() kind          { return kindEntry }
func (*Ack) kind() kind            { return kindAck }
func (*LeaseRequest) kind() kind   { return kindLeaseRequest }
func (*LeaseGrant) kind() kind     { return kindLeaseGrant }
func (*Release) kind() kind        { return kindRelease }
func (*Goodbye) kind() kind        { return kindGoodbye }
func (*Used) kind() kind           { return kindUsed }
func (*Frame) kind() kind          { return 0 }

func (*Goodbye) fields(*codec)          {}
func (*Frame) fields(*codec)            {}
func (m *Used) fields(c *codec)         { c.keys(&m.Keys) }
func (m *Welcome) fields(c *codec)      { c.bytes(&m.Greeting) }
func (m *WitnessGrant) fields(c *codec) { numbers(c, &m.Sent) }
func (m *Release) fields(c *codec)      { numbers(c, &m.Term) }

func (m *Table) fields(c *codec) {
	numbers(c, &m.Epoch)
	c.bytes(&m.Encoded)
}

func (m *Hello) fields(c *codec) {
	numbers(c, &m.From, &m.To)
	c.flags(&m.IsRouter)
}

func (m *Request) fields(c *codec) {
	numbers(c, &m.Op)
	numbers(c, &m.Epoch)
	numbers(c, &m.Number, &m.Attempt, &m.Floor)
	numbers(c, &m.Deadline, &m.Delay)
	c.flags(&m.Repeat, &m.Overflow, &m.Replaces)
	c.key(&m.Key)
	c.bytes(&m.Command)
	c.bytes(&m.Data)
	c.share(&m.Share)
	c.require(m.Op <= Flush && (m.Op == Flush || len(m.Key) > 0))
}

func (m *Result) fields(c *codec) {
	numbers(c, &m.Number, &m.Attempt, &m.Tokens)
	c.bytes(&m.Reply)
}

func (m *Ping) fields(c *codec) {
	numbers(c, &m.Sent)
	numbers(c, &m.Round, &m.Floor)
}

func (m *Pong) fields(c *codec) {
	numbers(c, &m.Sent, &m.Permit, &m.Clock)
	numbers(c, &m.Epoch)
}

func (m *Recall) fields(c *codec) {
	numbers(c, &m.Round)
	numbers(c, &m.Clock)
	c.flags(&m.Stalled)
}

func (m *WitnessRequest) fields(c *codec) {
	numbers(c, &m.Sent)
	numbers(c, &m.Witnessed)
}

func (m *Follow) fields(c *codec) {
	numbers(c, &m.Term, &m.Epoch, &m.Capacity, &m.Used)
	c.keys(&m.Unsure)
	c.flags(&m.Resumes)
}

func (m *Entry) fields(c *codec) {
	numbers(c, &m.Kind)
	numbers(c, &m.Mark)
	numbers(c, &m.Term, &m.Epoch)
	numbers(c, &m.Number, &m.Committed, &m.Floor, &m.Item.Flags, &m.Item.TTL, &m.Item.Token)
	numbers(c, &m.Delay)
	c.flags(&m.Item.Present, &m.Item.Stale, &m.Item.Claimed, &m.Item.InBase64, &m.Cold)
	c.key(&m.Key)
	c.bytes(&m.Item.Value)
	c.share(&m.Share)
	for i := range length(c, &m.Replies) {
		reply := &m.Replies[i]
		numbers(c, &reply.Router, &reply.Primary)
		numbers(c, &reply.Number, &reply.Hash, &reply.Tokens)
		c.bytes(&reply.Text)
	}
	hasKey := m.Kind == Effect || m.Kind == Fill || m.Kind == Repair
	c.require(m.Kind <= Synced && m.Mark <= Replaced && hasKey == (len(m.Key) > 0))
}

func (m *Ack) fields(c *codec) {
	numbers(c, &m.Term)
	numbers(c, &m.Applied)
	c.flags(&m.Purging)
	c.keys(&m.Refused)
}

func (m *LeaseRequest) fields(c *codec) {
	numbers(c, &m.Term)
	numbers(c, &m.Sent, &m.Wanted)
	numbers(c, &m.Committed)
}

func (m *LeaseGrant) fields(c *codec) {
	numbers(c, &m.Term)
	numbers(c, &m.Sent, &m.Lease)
}
