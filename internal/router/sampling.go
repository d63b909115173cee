package router

import (
	"context"
	"crypto/tls"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"time"

	"github.com/example/memcached-operator/internal/control"
	"github.com/example/memcached-operator/internal/pod"
	"github.com/example/memcached-operator/internal/sizing"
	"github.com/example/memcached-operator/internal/table"
	"github.com/example/memcached-operator/internal/traffic"
)

const (
	samplingTimeout  = 5 * time.Second
	tracePause       = time.Second
	maxGroupingBytes = 4 << 10
)

func (r *router) tellTop(conn *tls.Conn) {
	var grouping traffic.Grouping
	if errors.Join(conn.SetDeadline(time.Now().Add(samplingTimeout)), json.NewDecoder(io.LimitReader(conn, maxGroupingBytes)).Decode(&grouping)) == nil {
		_ = json.NewEncoder(conn).Encode(r.proxy.Recent().Top(grouping))
	}
}

// sendTraces goes on until ctx ends. A failure costs only samples, and the route tells of members that do not answer.
func (r *router) sendTraces(ctx context.Context) {
	for ; ctx.Err() == nil; time.Sleep(tracePause) {
		batch, _ := r.proxy.TakeTrace(0, sizing.Batch{})
		if batch.Reads == 0 {
			continue
		}
		if to, exists := r.tables.latest.Load().Sizer(); exists {
			_ = r.traceTo(ctx, to)
		}
	}
}

func (r *router) traceTo(ctx context.Context, to table.Copy) error {
	keys, err := pod.ReadKeys(r.config.KeysDir)
	if err != nil {
		return err
	}
	conn, err := control.Dial(ctx, keys, control.Address(to.IP), sizing.TraceProtocol, pod.DialTimeout)
	if err != nil {
		return err
	}
	defer conn.Close()
	var threshold sizing.Threshold
	send := func(batch sizing.Batch, now time.Duration) error {
		return errors.Join(conn.SetDeadline(time.Now().Add(samplingTimeout)), batch.Send(conn, now), binary.Read(conn, binary.BigEndian, &threshold))
	}
	// The reads so far have no trace, so they do not count.
	batch, now := r.proxy.TakeTrace(0, sizing.Batch{})
	err = send(sizing.Batch{}, now)
	r.proxy.TakeTrace(threshold, sizing.Batch{})
	for ; err == nil; time.Sleep(sizing.BatchPeriod) {
		if sizer, _ := r.tables.latest.Load().Sizer(); sizer.Run != to.Run {
			return nil
		}
		if batch, now = r.proxy.TakeTrace(threshold, batch); batch.Reads > 0 || len(batch.Accesses) > 0 {
			err = send(batch, now)
		}
	}
	return err
}
