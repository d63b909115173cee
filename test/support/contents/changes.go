// Package contents gives a cache items that are hard to keep, and checks that it has kept them.
package contents

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/test/support/realmemcached"
)

// change is a way to alter an item that starts as "10", with flags 7 and 5,000 s to live. KEY stands for its key.
type change struct {
	command string
	// after matches the reply to "mg KEY v f t", with its lines joined by spaces.
	after string
	// since is the first release of memcached that has it.
	since int
}

const (
	// A TTL of 5,000 s, or of 900, with up to 100 s gone and a few added by copies.
	kept, renewed = `f7 t(49\d\d|500\d)`, `t(8\d\d|90\d)`
	gone          = "EN"
)

var changes = []change{
	{"set KEY 3 900 1\r\n5", "VA 1 f3 " + renewed + " 5", 0},
	{"replace KEY 3 0 1\r\n5", "VA 1 f3 t-1 5", 0},
	{"append KEY 0 0 1\r\n5", "VA 3 " + kept + " 105", 0},
	{"prepend KEY 0 0 1\r\n5", "VA 3 " + kept + " 510", 0},
	{"delete KEY", gone, 0},
	{"delete KEY\r\nadd KEY 3 0 1\r\n5", "VA 1 f3 t-1 5", 0},
	{"incr KEY 5", "VA 2 " + kept + " 15", 0},
	{"decr KEY 0\r\nincr KEY 95", "VA 3 " + kept + " 105", 0},
	{"touch KEY 900", "VA 2 f7 " + renewed + " 10", 0},
	{"touch KEY -1", gone, 0},
	{"gat 900 KEY", "VA 2 f7 " + renewed + " 10", 0},
	{"gats 0 KEY", "VA 2 f7 t-1 10", 0},
	{"mg KEY T900", "VA 2 f7 " + renewed + " 10", 0},
	{"mg KEY R9000", "VA 2 " + kept + " Z 10", 0},
	{"md KEY\r\nmg KEY N900", "VA 0 f0 " + renewed + " Z ?", 0},
	{"ms KEY 1 F3 T900\r\n5", "VA 1 f3 " + renewed + " 5", 0},
	{"ms KEY 1 MA\r\n5", "VA 3 " + kept + " 105", 0},
	{"ms KEY 1 MP\r\n5", "VA 3 " + kept + " 510", 0},
	{"ms KEY 1 MR F3\r\n5", "VA 1 f3 t-1 5", 0},
	{"md KEY I", "VA 2 " + kept + " X W 10", 0},
	{"md KEY I T900", "VA 2 f7 " + renewed + " X W 10", 0},
	{"md KEY I\r\nmn\r\nWAIT\r\nmg KEY", "VA 2 " + kept + " Z X 10", 0},
	{"ma KEY D5", "VA 2 " + kept + " 15", 0},
	{"ma KEY MI D7 T900", "VA 2 f7 " + renewed + " 17", 0},
	{"md KEY\r\nma KEY N900 J42", "VA 2 f0 " + renewed + " 42", 0},
	{"md KEY x", "VA 0 f0 t.* ?", 27},
	{"ms KEY 1 E77 F3\r\n4\r\nms KEY 1 E77 F3\r\n5", "VA 1 f3 t-1 5", 27},
}

// Changes alters items by every command and meta flag that can.
type Changes struct {
	address string
	changes []change
	// stored is how many items each change has, and made how many of those it has been made to.
	stored, made int
}

func changedKey(index, round int) string { return fmt.Sprint("changed:", index, ":", round) }

// PrepareChanges stores the items for so many rounds.
func PrepareChanges(address string, rounds int) *Changes {
	GinkgoHelper()
	c, release := &Changes{address: address, stored: rounds}, 0
	Expect(fmt.Sscanf(converse(address, "version"), "VERSION 1.6.%d", &release)).To(Equal(1))
	var stores []string
	for _, each := range changes {
		if each.since > release {
			continue
		}
		for round := range rounds {
			stores = append(stores, "set "+changedKey(len(c.changes), round)+" 7 5000 2 noreply\r\n10")
		}
		c.changes = append(c.changes, each)
	}
	Expect(converse(address, strings.Join(stores, "\r\n"))).To(BeEmpty())
	return c
}

// Make makes each change to one more item, and reports whether any was left.
func (c *Changes) Make() bool {
	GinkgoHelper()
	if c.made == c.stored {
		return false
	}
	for index, each := range c.changes {
		for part := range strings.SplitSeq(strings.ReplaceAll(each.command, "KEY", changedKey(index, c.made)), "\r\nmn\r\nWAIT\r\n") {
			Expect(converse(c.address, part)).NotTo(ContainSubstring("ERROR"), each.command)
		}
	}
	c.made++
	return true
}

// Check fails if a change has been undone. It can be called once, since it wins the right to renew stale items.
func (c *Changes) Check() {
	GinkgoHelper()
	Expect(c.made).NotTo(BeZero())
	for index, each := range c.changes {
		expected := regexp.MustCompile("^" + each.after + "$")
		for round := range c.made {
			reply := converse(c.address, "mg "+changedKey(index, round)+" v f t")
			Expect(expected.MatchString(reply)).To(BeTrue(), "after %q, round %d has %q", each.command, round, reply)
		}
	}
}

// converse returns the replies to some commands, with their lines joined by spaces.
func converse(address, commands string) string {
	GinkgoHelper()
	conn, err := realmemcached.Access{}.Dial(context.Background(), "tcp", address)
	Expect(err).NotTo(HaveOccurred())
	defer conn.Close()
	Expect(conn.SetDeadline(time.Now().Add(time.Minute))).To(Succeed())
	_, err = io.WriteString(conn, commands+"\r\nmn\r\n")
	Expect(err).NotTo(HaveOccurred())
	var lines []string
	for replies := bufio.NewScanner(conn); ; lines = append(lines, replies.Text()) {
		Expect(replies.Scan()).To(BeTrue(), "after %q", lines)
		if replies.Text() == "MN" {
			return strings.Join(lines, " ")
		}
	}
}
