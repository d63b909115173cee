//go:build e2e && linux

package e2e_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/example/memcached-operator/test/support/adapters"
	. "github.com/example/memcached-operator/test/support/harness"
)

// applications are pods that run the host's real clients. Their journals are on the host, and so outlast them.
type applications struct {
	namespace, journals string
}

func newApplications() applications {
	GinkgoHelper()
	journals, err := os.MkdirTemp("", "journals")
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(os.RemoveAll, journals)
	namespace := &corev1.Namespace{ObjectMeta: Named("", newNamespace())}
	Edit(namespace, func(namespace *corev1.Namespace) {
		metav1.SetMetaDataLabel(&namespace.ObjectMeta, "pod-security.kubernetes.io/enforce", "privileged")
	})
	return applications{namespace.Name, journals}
}

// deployment is so many pods of a client, with a comma between each two servers.
func (a applications) deployment(client string, pods int32, servers string) *appsv1.Deployment {
	dir := adapters.ThisHost().Dir
	command := []string{filepath.Join("/host", dir, "app"), "run", dir, a.journals, client, servers}
	selector := &metav1.LabelSelector{MatchLabels: map[string]string{"client": client}}
	return &appsv1.Deployment{ObjectMeta: Named(a.namespace, client), Spec: appsv1.DeploymentSpec{
		Replicas: &pods, Selector: selector,
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: selector.MatchLabels}, Spec: corev1.PodSpec{
			Volumes: []corev1.Volume{{Name: "host", VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/"}}}},
			Containers: []corev1.Container{{
				// Any image will do.
				Name: "app", Image: newImage, Command: command, SecurityContext: &corev1.SecurityContext{RunAsUser: new(int64(0))},
				Env:          []corev1.EnvVar{{Name: "NODE", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "spec.nodeName"}}}},
				VolumeMounts: []corev1.VolumeMount{{Name: "host", MountPath: "/host"}},
			}},
			TopologySpreadConstraints: []corev1.TopologySpreadConstraint{
				{MaxSkew: 1, TopologyKey: corev1.LabelHostname, WhenUnsatisfiable: corev1.ScheduleAnyway, LabelSelector: selector},
			},
		}},
	}}
}

func (a applications) notes() (notes []adapters.Note) {
	GinkgoHelper()
	files, err := os.ReadDir(a.journals)
	Expect(err).NotTo(HaveOccurred())
	for _, file := range files {
		journal, err := os.ReadFile(filepath.Join(a.journals, file.Name()))
		Expect(err).NotTo(HaveOccurred())
		for line := range bytes.Lines(journal) {
			// The last may be half written.
			var note adapters.Note
			if json.Unmarshal(line, &note) == nil {
				notes = append(notes, note)
			}
		}
	}
	return notes
}

// awaitTurns returns when each of some clients has been through its sessions from now on.
func (a applications) awaitTurns(clients ...string) {
	GinkgoHelper()
	since := time.Now()
	Eventually(func() (lagging []string) {
		turns := map[string]int{}
		for _, note := range a.notes() {
			if note.Kind == adapters.Turn && note.Time.After(since) {
				turns[note.Client]++
			}
		}
		return slices.DeleteFunc(slices.Clone(clients), func(client string) bool { return turns[client] >= 20 })
	}).WithPolling(2 * time.Second).Should(BeEmpty())
}

// faultsIn are the notes that no application should have had to make.
func faultsIn(notes []adapters.Note) (faults []adapters.Note) {
	holders := map[string]int{}
	for _, note := range notes {
		if note.Kind == adapters.WonLock {
			holders[note.Detail]++
		}
		if note.Kind != adapters.Turn && (note.Kind != adapters.WonLock || holders[note.Detail] > 1) {
			faults = append(faults, note)
		}
	}
	return faults
}
