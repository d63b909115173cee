package controller

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
)

// fillZones reads a node only for a member that has just come to it, so nodes need no watch and nothing is
// read at rest. An operator that has only Roles may not read nodes, and leaves the zone out.
func (s *shared) fillZones(ctx context.Context, members, stored []cachev1alpha1.Member) error {
	for i := range members {
		member := &members[i]
		isKnown := i < len(stored) && stored[i].Pod == member.Pod && stored[i].Node == member.Node
		if isKnown || member.Node == "" || member.Zone != "" {
			continue
		}
		node := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Node"}}
		if err := s.api.Get(ctx, client.ObjectKey{Name: member.Node}, node); apierrors.IsForbidden(err) {
			return nil
		} else if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("reading the zone of node %s: %w", member.Node, err)
		}
		member.Zone = node.Labels[corev1.LabelTopologyZone]
	}
	return nil
}
