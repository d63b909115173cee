package plugin

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/memcached"
	"github.com/example/memcached-operator/internal/podstate"
	"github.com/example/memcached-operator/internal/resources"
)

// betweenFlushes lets memcached's clock reach its next second.
const betweenFlushes = 1100 * time.Millisecond

type flushOptions struct {
	*options
	certificate certificateFlags
	yes         bool
}

func newFlushCommand(common *options) *cobra.Command {
	o := &flushOptions{options: common}
	command := &cobra.Command{
		Use:   "flush NAME",
		Short: "Drop every item of a cache",
		Long: `Drop every item of a cache, with flush_all. It asks first, unless you give --yes.

If a pod cannot be flushed, the others still are, and the command fails.`,
		Example: `  kubectl memcached flush sessions
  kubectl memcached flush sessions --yes`,
		RunE: func(command *cobra.Command, args []string) error { return o.run(command.Context(), args[0]) },
	}
	command.Flags().BoolVarP(&o.yes, "yes", "y", false, "Do not ask")
	o.certificate.addTo(command)
	return command
}

func (o *flushOptions) run(ctx context.Context, name string) error {
	c, err := o.connect()
	if err != nil {
		return err
	}
	cache, err := c.read(ctx, name)
	if err != nil {
		return err
	}
	if !o.yes {
		if !o.confirm(ctx, fmt.Sprintf("Drop every item of %s in namespace %s, at %s?", name, c.namespace, c.config.Host)) {
			return errors.New("nothing was flushed: answer yes, or give --yes")
		}
		// The pods may have changed while the question stood.
		if cache, err = c.read(ctx, name); err != nil {
			return err
		}
	}
	pods := cache.holders()
	if len(pods) == 0 {
		say(o.Out, cache.Name+" has no running pod, and so no items")
		return nil
	}
	v := &visitor{cluster: c, flags: o.certificate}
	if cache.Spec.Router != nil {
		return o.flushThroughRouter(ctx, v, cache)
	}
	return o.flushEachPod(ctx, v, cache, pods)
}

// flush takes two steps, since one flush_all can keep the items that are being read. The first drops those too, with
// all that is stored in the same second. The second is for those that an earlier read has brought back meanwhile.
func (v *visitor) flush(ctx context.Context, pod *corev1.Pod) error {
	return v.visit(ctx, pod, func(ctx context.Context, admin *memcached.Client) error {
		// A router's own flush misses nothing.
		if pod.Labels[cachev1alpha1.ComponentLabel] == cachev1alpha1.RouterComponent && !resources.IsFrozen(pod) {
			return admin.Command(ctx, "flush_all")
		}
		if err := admin.Command(ctx, "flush_all 1"); err != nil {
			return err
		}
		if !sleep(ctx, betweenFlushes) {
			return ctx.Err()
		}
		return admin.Command(ctx, "flush_all")
	})
}

// flushThroughRouter leaves the members to a router, whose flush takes its place among the writes.
func (o *flushOptions) flushThroughRouter(ctx context.Context, v *visitor, cache snapshot) error {
	failure := errors.New("no router is ready")
	for _, router := range cache.routers {
		if !podstate.Is(&router, corev1.PodReady) {
			continue
		}
		err := v.flush(ctx, &router)
		if err == nil {
			say(o.Out, fmt.Sprintf("Flushed every member of %s, through router %s", cache.Name, router.Name))
			return nil
		}
		failure = fmt.Errorf("router %s: %w", router.Name, err)
	}
	return fmt.Errorf("%s may still hold items: %w", cache.Name, failure)
}

func (o *flushOptions) flushEachPod(ctx context.Context, v *visitor, cache snapshot, pods []corev1.Pod) error {
	errs := make([]error, len(pods))
	var group errgroup.Group
	group.SetLimit(maxVisits)
	for i := range pods {
		group.Go(func() error {
			errs[i] = v.flush(ctx, &pods[i])
			return errs[i]
		})
	}
	failure := group.Wait()
	for i, pod := range pods {
		if errs[i] == nil {
			say(o.Out, "Flushed pod "+pod.Name)
		} else {
			say(o.ErrOut, fmt.Sprintf("Cannot flush pod %s: %s", pod.Name, errs[i]))
		}
	}
	if failure != nil {
		return fmt.Errorf("%s may still hold items, since not every pod was flushed", cache.Name)
	}
	return nil
}
