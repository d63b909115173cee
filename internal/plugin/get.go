package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/example/memcached-operator/internal/memcached/wire"
	"github.com/example/memcached-operator/internal/table"
)

type getOptions struct {
	*options
	certificate certificateFlags
	output      format
}

func newGetCommand(common *options) *cobra.Command {
	o := &getOptions{options: common}
	command := &cobra.Command{
		Use:   "get NAME KEY",
		Short: "Show one item",
		Long: `Show one item's value, flags, TTL and member. That does not count as a use, so it keeps its place in the LRU.

Without a router it asks every pod, and shows each one's item. It fails if there is none.`,
		Example: `  kubectl memcached get sessions user:42
  kubectl memcached get sessions user:42 -o json`,
		Args: func(command *cobra.Command, args []string) error {
			if len(args) != 2 {
				return errors.New("give the name of one Memcached, and a key: " + command.CommandPath() + " NAME KEY")
			}
			return checkKey(args[1])
		},
		RunE: func(command *cobra.Command, args []string) error {
			return o.run(command.Context(), args[0], []byte(unquoted(args[1])))
		},
	}
	o.certificate.addTo(command)
	o.output.addTo(command)
	return command
}

// ItemReport is what `get` prints. Only a cache without a router can have several items under one key.
type ItemReport struct {
	Key   Data   `json:"key"`
	Items []Item `json:"items"`
}

// Item has no TTLSeconds where there is no limit, and no Member in a plain cache.
type Item struct {
	Value      Data   `json:"value"`
	ValueBytes int    `json:"valueBytes"`
	Flags      uint64 `json:"flags"`
	TTLSeconds *int64 `json:"ttlSeconds,omitempty"`
	Member     *int   `json:"member,omitempty"`
	Pod        string `json:"pod"`
}

func (o *getOptions) run(ctx context.Context, name string, key []byte) error {
	v, cache, pods, err := o.enter(ctx, name, o.certificate)
	if err != nil {
		return err
	}
	var home Item
	if cache.Spec.Router != nil {
		current, err := v.tableOf(ctx, cache)
		if err != nil {
			return err
		}
		home.Member = new(current.Placement.Home(table.Hash(key)))
		home.Pod = current.Primary(*home.Member).Name
	}
	report := ItemReport{Key: dataOf(key)}
	var failure error
	for _, pod := range pods {
		failure = cmp.Or(failure, v.talkMeta(ctx, &pod, func(conn *metaConn) error {
			item, err := conn.peek(key)
			if item != nil {
				item.Member, item.Pod = cmp.Or(home.Member, cache.memberOf(pod.Name)), cmp.Or(home.Pod, pod.Name)
				report.Items = append(report.Items, *item)
			} else if err == nil && home.Member != nil {
				err = conn.confirmMiss(key)
			}
			return err
		}))
	}
	switch {
	case failure != nil && home.Member != nil:
		return fmt.Errorf("cannot read the key from member %d, in pod %s, through %w", *home.Member, home.Pod, failure)
	case len(report.Items) == 0:
		return cmp.Or(failure, fmt.Errorf("%s has no key %s", name, report.Key))
	case o.output.isJSON:
		return cmp.Or(printJSON(o.Out, report), failure)
	}
	return cmp.Or(report.print(o.Out), failure)
}

func (s snapshot) memberOf(pod string) *int {
	for _, member := range s.Status.Members {
		if member.Pod == pod {
			return new(int(member.Index))
		}
	}
	return nil
}

// peek returns nil for a miss.
func (m *metaConn) peek(key []byte) (*Item, error) {
	m.send("mg", key, " v f t c u")
	reply, err := m.receive()
	if err != nil || reply.Outcome != wire.Found {
		return nil, err
	}
	flags, _ := reply.Flag('f')
	item := &Item{Value: dataOf(reply.Value()), ValueBytes: len(reply.Value()), Flags: wire.Number(flags)}
	if ttl, _ := reply.Flag('t'); string(ttl) != "-1" {
		item.TTLSeconds = new(int64(wire.Number(ttl))) //nolint:gosec // It has 32 bits.
	}
	if token, _ := reply.Flag('c'); reply.Wins() {
		// The read has won the right to renew a stale item, which belongs to a client.
		m.send("md", key, fmt.Sprint(" I C", wire.Number(token)))
		_, err = m.receive()
	}
	return item, err
}

// confirmMiss is for a router, which answers a read for a member that is down with a miss, and a write with an error.
// No item has this CAS token, so nothing is deleted.
func (m *metaConn) confirmMiss(key []byte) error {
	m.send("md", key, fmt.Sprint(" C", int64(1)<<62))
	_, err := m.receive()
	return err
}

func (r ItemReport) print(out io.Writer) error {
	var p page
	for i, item := range r.Items {
		if i > 0 {
			p.line()
		}
		p.line("Key:", r.Key.String())
		if item.Member != nil {
			p.line("Member:", strconv.Itoa(*item.Member))
		}
		p.line("Pod:", item.Pod)
		p.line("Flags:", strconv.FormatUint(item.Flags, 10))
		p.line("TTL:", describeSeconds(item.TTLSeconds))
		p.line("Bytes:", strconv.Itoa(item.ValueBytes))
		if err := p.writeTo(out); err != nil {
			return err
		}
		// A table would change a value's spaces.
		value := strconv.Quote(string(item.Value.Base64))
		if text := item.Value.Text; text != nil && strings.HasPrefix(*text, `"`) {
			value = strconv.Quote(*text)
		} else if text != nil {
			value = *text
		}
		if _, err := fmt.Fprintf(out, "\n%s\n", value); err != nil {
			return err
		}
		p = page{}
	}
	return nil
}
