package plugin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/control"
	"github.com/example/memcached-operator/internal/members"
	"github.com/example/memcached-operator/internal/resources"
	"github.com/example/memcached-operator/internal/table"
)

// readSampled reads a cache whose routers sample its requests.
func (c *cluster) readSampled(ctx context.Context, name, command string) (snapshot, error) {
	cache, err := c.read(ctx, name)
	switch {
	case err != nil:
	case cache.Spec.Router == nil:
		err = fmt.Errorf("%s needs spec.router, since only routers see every request: add it to %s, which keeps its items", command, name)
	case slices.ContainsFunc(cache.routers, func(pod corev1.Pod) bool { return resources.IsFrozen(&pod) }):
		err = fmt.Errorf("%s needs newer routers than %s has: take its update, with kubectl memcached restart", command, name)
	}
	return cache, err
}

func (c *cluster) tableOf(ctx context.Context, cache snapshot) (*table.Table, error) {
	name := resources.TableName(cache.Memcached)
	stored, err := c.core.ConfigMaps(c.namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, c.needs("get", "configmaps/"+name, err)
	}
	current, err := table.Decode([]byte(stored.Data[members.TableKey]))
	if err != nil {
		return nil, fmt.Errorf("%w: wait until the cache is ready, or take its update if it has one", err)
	}
	if current.Placement.Count() == 0 {
		return nil, fmt.Errorf("%s has no member that serves", cache.Name)
	}
	return current, nil
}

// call asks a routed cache's pod on its control port. The question, which may be empty, and the answer are JSON.
func call[Answer any](ctx context.Context, v *visitor, pod *corev1.Pod, protocol string, question []byte) (answer Answer, _ error) {
	ctx, stop := context.WithTimeoutCause(ctx, visitTimeout, errNoAnswer)
	defer stop()
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	keys, err := v.secretOnce(ctx, resources.AccessTo(pod).Keys)
	if err != nil {
		return answer, err
	}
	conn, err := control.Open(ctx, keys, v.dial(ctx, pod, contract.ControlPort, fail), protocol)
	if errors.Is(err, control.ErrNoHandshake) {
		return answer, errNoAnswer
	} else if err != nil {
		return answer, cmp.Or(context.Cause(ctx), err)
	}
	defer conn.Close()
	if _, err = conn.Write(question); err == nil {
		err = json.NewDecoder(conn).Decode(&answer)
	}
	if err != nil {
		return answer, cmp.Or(context.Cause(ctx), err)
	}
	return answer, nil
}
