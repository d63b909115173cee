package router

import (
	"context"
	"errors"
	"io"
	"net"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/example/memcached-operator/internal/control"
	"github.com/example/memcached-operator/internal/memcached"
	"github.com/example/memcached-operator/internal/memcached/wire"
	"github.com/example/memcached-operator/internal/peer"
	"github.com/example/memcached-operator/internal/pod"
	"github.com/example/memcached-operator/internal/router/proxy"
	"github.com/example/memcached-operator/internal/table"
)

const (
	// A listing waits failurePatience for a member that does not answer, which outlasts a failover, and
	// changePatience for one whose keys are changing hands or being flushed.
	failurePatience, changePatience = 3 * time.Second, time.Minute
	listingPause                    = 100 * time.Millisecond
	// preparationLimit is for a member to list its keys, before it sends any.
	preparationLimit = 5 * time.Minute
)

var (
	errChanging = errors.New("a member's keys are changing")
	errLimit    = errors.New("the listing has reached its limit")
)

// list has every member list its share under one placement before it passes on any key. So a move can neither
// hide a key nor show it twice.
func (r *router) list(listing wire.Listing, out io.Writer) error {
	if current := r.tables.latest.Load().Import; current != nil && (!current.Copied || len(current.Unlisted) > 0) {
		return proxy.ErrNotImported
	}
	ctx, closeAll := context.WithCancel(context.Background())
	defer closeAll()
	shares, err := r.prepareShares(ctx, listing)
	if err != nil {
		return err
	}
	var line []byte
	var count uint64
	for _, share := range shares {
		if err := memcached.ReadDump(share, func(item *memcached.DumpedItem) error {
			if !listing.Rights.AllowsKey(item.Key) {
				return nil
			}
			line = listing.AppendItem(line[:0], wire.ListedItem{Key: item.Key, Line: item.Line, ValueBytes: item.ValueBytes(), Expires: item.Expires})
			_, err := out.Write(line)
			if count++; err == nil && count == listing.Limit {
				return errLimit
			}
			return err
		}); errors.Is(err, errLimit) {
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (r *router) prepareShares(ctx context.Context, listing wire.Listing) ([]net.Conn, error) {
	for began := time.Now(); ; time.Sleep(listingPause) {
		shares, err := r.tryShares(ctx, r.tables.latest.Load(), listing)
		patience := failurePatience
		if errors.Is(err, errChanging) {
			patience = changePatience
		}
		if err == nil || errors.Is(err, proxy.ErrBusy) || time.Since(began) > patience {
			return shares, err
		}
	}
}

// tryShares returns a connection for each member that has keys. They close with ctx.
func (r *router) tryShares(ctx context.Context, current *table.Table, listing wire.Listing) ([]net.Conn, error) {
	keys, err := pod.ReadKeys(r.config.KeysDir)
	if err != nil {
		return nil, err
	}
	try, giveUp := context.WithCancelCause(ctx)
	shares := make([]net.Conn, current.Placement.Count())
	var group errgroup.Group
	for index, at := 0, 0; index < current.Placement.Size; index++ {
		if !current.Placement.Has(index) {
			continue
		}
		primary, share := current.Primary(index), &shares[at]
		at++
		group.Go(func() error {
			conn, err := control.Dial(try, keys, control.Address(primary.IP), peer.ListingProtocol, pod.DialTimeout)
			if err == nil {
				context.AfterFunc(try, func() { _ = conn.Close() })
				*share, err = conn, prepareShare(conn, &peer.List{Run: primary.Run, Share: table.Share{Placement: current.Placement, Member: index}, Classes: listing.Classes})
			}
			if err != nil {
				giveUp(err)
			}
			return err
		})
	}
	if group.Wait() != nil {
		giveUp(nil)
		return nil, context.Cause(try)
	}
	context.AfterFunc(ctx, func() { giveUp(nil) })
	return shares, nil
}

func prepareShare(conn net.Conn, request *peer.List) error {
	var answer peer.Listed
	if err := errors.Join(conn.SetDeadline(time.Now().Add(preparationLimit)), peer.SendOpening(conn, request), peer.ReceiveOpening(conn, &answer)); err != nil {
		return err
	}
	switch {
	case answer.IsBusy:
		return proxy.ErrBusy
	case answer.IsChanging:
		return errChanging
	}
	return nil
}
