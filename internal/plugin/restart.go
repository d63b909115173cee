package plugin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
)

const restartPoll = 500 * time.Millisecond

type restartOptions struct {
	*options
	routers bool
	timeout time.Duration
}

func newRestartCommand(common *options) *cobra.Command {
	o := &restartOptions{options: common}
	command := &cobra.Command{
		Use:   "restart NAME",
		Short: "Replace a cache's pods, taking any update that is waiting",
		Long: `Replace a cache's pods one at a time, and show each member's progress to the end.

The new pods take any update that is waiting. Without handover or a router, they start empty.
Routers are replaced only if an update is waiting for them. Those that run on every node then
serve their open connections on. --routers replaces them and closes every connection. Interrupting this command does not stop the rollout.`,
		Example: `  kubectl memcached restart sessions
  kubectl memcached restart sessions --routers --timeout 20m`,
		RunE: func(command *cobra.Command, args []string) error { return o.run(command.Context(), args[0]) },
	}
	command.Flags().BoolVar(&o.routers, "routers", false, "Replace the routers too, and close their clients' connections")
	command.Flags().DurationVar(&o.timeout, "timeout", 0, "How long to follow the rollout before failing. Zero is no limit")
	return command
}

func (o *restartOptions) run(ctx context.Context, name string) error {
	if o.timeout > 0 {
		var stop context.CancelFunc
		ctx, stop = context.WithTimeoutCause(ctx, o.timeout, fmt.Errorf("--timeout of %s is over", o.timeout))
		defer stop()
	}
	c, err := o.connect()
	if err != nil {
		return err
	}
	cache, err := c.read(ctx, name)
	switch {
	case err != nil:
		return err
	case cache.Spec.Paused:
		return fmt.Errorf("%s is paused: clear spec.paused first", name)
	case o.routers && cache.Spec.Router == nil:
		return fmt.Errorf("%s has no routers: leave out --routers", name)
	}
	if update := meta.FindStatusCondition(cache.Status.Conditions, cachev1alpha1.ConditionUpdateAvailable); update != nil {
		say(o.Out, "Taking the update that is waiting: "+update.Reason)
	}
	say(o.Out, "Restarting the members of "+name)
	if cache, err = o.roll(ctx, c, cache, cachev1alpha1.RestartedAnnotation, func(template templatePatch) specPatch { return specPatch{PodTemplate: &template} }); err != nil {
		return err
	}
	// With the members up to date, an update that still waits is the routers'.
	if o.routers || cache.Spec.Router != nil && meta.IsStatusConditionTrue(cache.Status.Conditions, cachev1alpha1.ConditionUpdateAvailable) {
		say(o.Out, "Restarting the routers of "+name)
		annotation := cachev1alpha1.UpdatedAnnotation
		if o.routers {
			annotation = cachev1alpha1.RestartedAnnotation
		}
		if _, err = o.roll(ctx, c, cache, annotation, func(template templatePatch) specPatch { return specPatch{Router: &specPatch{PodTemplate: &template}} }); err != nil {
			return err
		}
	}
	say(o.Out, name+" is restarted, and ready")
	return nil
}

type templatePatch = cachev1alpha1.Metadata

// specPatch is a merge patch of a spec, or of its router.
type specPatch struct {
	PodTemplate *templatePatch `json:"podTemplate,omitempty"`
	Router      *specPatch     `json:"router,omitempty"`
}

// roll changes a pod template through the spec, since only that makes the operator take a waiting update.
// It returns the cache as it is at the end.
func (o *restartOptions) roll(ctx context.Context, c *cluster, before snapshot, annotation string, place func(templatePatch) specPatch) (snapshot, error) {
	stamp := map[string]string{annotation: time.Now().UTC().Format(time.RFC3339Nano)}
	patch, err := json.Marshal(map[string]specPatch{"spec": place(templatePatch{Annotations: stamp})})
	if err != nil {
		return before, err
	}
	var patched cachev1alpha1.Memcached
	// A refusal names the missing right itself, or else the admission policy.
	err = c.caches.Patch(types.MergePatchType).Namespace(c.namespace).Resource(cacheResource).Name(before.Name).
		Param("fieldManager", "kubectl-memcached").Body(patch).Do(ctx).Into(&patched)
	if err != nil {
		return before, err
	}
	shown := progressOf(before)
	for sleep(ctx, restartPoll) {
		cache, err := c.read(ctx, before.Name)
		if isLasting(err) {
			return cache, err
		} else if err != nil {
			continue
		}
		next := progressOf(cache)
		for _, line := range next.since(shown) {
			say(o.Out, time.Now().Format(time.TimeOnly)+" "+line)
		}
		if shown = next; cache.Status.ObservedGeneration < patched.Generation {
			continue
		}
		if err := blockedError(before, cache); err != nil || isSettled(cache) {
			return cache, err
		}
	}
	return before, fmt.Errorf("the rollout goes on, but is no longer followed: %w", context.Cause(ctx))
}

// isSettled waits for the last member too, which is still joining for a moment after the cache is ready.
func isSettled(cache snapshot) bool {
	return meta.IsStatusConditionTrue(cache.Status.Conditions, cachev1alpha1.ConditionReady) &&
		!slices.ContainsFunc(cache.Status.Members, func(member cachev1alpha1.Member) bool { return member.State == cachev1alpha1.MemberJoining })
}

// holdsBack are the reasons for which the operator applies no change.
var holdsBack = []string{
	cachev1alpha1.ReasonPaused, cachev1alpha1.ReasonInvalidSpec, cachev1alpha1.ReasonInvalidSecret, cachev1alpha1.ReasonNameConflict,
	cachev1alpha1.ReasonWriteRefused, cachev1alpha1.ReasonDeletionProtected,
}

// blockedError is what keeps a rollout from ending. A fault that a pod already had is none, since the restart may be its cure.
func blockedError(before, now snapshot) error {
	ready := meta.FindStatusCondition(now.Status.Conditions, cachev1alpha1.ConditionReady)
	if ready == nil || ready.Status == metav1.ConditionTrue {
		return nil
	}
	earlier := meta.FindStatusCondition(before.Status.Conditions, cachev1alpha1.ConditionDegraded)
	isNewFault := meta.IsStatusConditionTrue(now.Status.Conditions, cachev1alpha1.ConditionDegraded) && (earlier == nil || earlier.Reason != ready.Reason)
	if isNewFault || slices.Contains(holdsBack, ready.Reason) {
		return errors.New("the rollout is held up by " + ready.Reason + ": " + ready.Message)
	}
	return nil
}
