// Package manager assembles the manager: its flags, its servers and its election.
package manager

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	operatorsv2 "github.com/operator-framework/api/pkg/operators/v2"
	monitoringv1 "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics/filters"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/example/memcached-operator/internal/manager/election"
)

// New returns a manager with no controller yet. Once started, it runs until it is stopped or loses its leadership.
func New(config *rest.Config, scheme *runtime.Scheme, options Options) (manager.Manager, error) {
	podNamespace := options.Environment.OperatorNamespace
	leaseNamespace := cmp.Or(options.LeaseNamespace, podNamespace)
	useLease := options.LeaderElect && options.ElectionMode == election.ModeLease && leaseNamespace != ""
	useForLife := options.LeaderElect && options.ElectionMode == election.ModeForLife && podNamespace != ""
	switch {
	case useForLife && options.PodName == "":
		return nil, errors.New("--leader-elect needs POD_NAME: set it from the pod's metadata.name")
	case options.LeaderElect && !useLease && !useForLife:
		log.Log.Info("Not in a pod, so leading without an election")
	}

	metrics, err := metricsOptions(options)
	if err != nil {
		return nil, err
	}
	// Every request for Endpoints brings a warning that they are deprecated.
	config = rest.CopyConfig(config)
	config.WarningHandlerWithContext = log.NewKubeAPIWarningLogger(log.KubeAPIWarningLoggerOptions{Deduplicate: true})
	watched := map[string]cache.Config{}
	for _, namespace := range options.Namespaces {
		watched[namespace] = cache.Config{}
	}
	mgr, err := manager.New(config, manager.Options{
		Scheme:                        scheme,
		Metrics:                       metrics,
		HealthProbeBindAddress:        options.ProbeAddress,
		LeaderElection:                useLease,
		LeaderElectionID:              election.LockName,
		LeaderElectionNamespace:       leaseNamespace,
		LeaderElectionReleaseOnCancel: true,
		// The Memcached controllers have informers of their own, so these stay empty unless another is added.
		Cache: cache.Options{DefaultNamespaces: watched},
		NewClient: func(config *rest.Config, options client.Options) (client.Client, error) {
			options.Cache = nil
			return client.New(config, options)
		},
	})
	if err != nil {
		return nil, fmt.Errorf("creating the manager: %w", err)
	}

	if err := errors.Join(mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("ping", healthz.Ping)); err != nil {
		return nil, err
	}
	if useForLife {
		return election.NewForLife(mgr.GetClient(), client.ObjectKey{Namespace: podNamespace, Name: options.PodName}).Guard(mgr)
	}
	return mgr, nil
}

// AddToScheme adds the kinds of other projects that the manager reads or writes.
func AddToScheme(scheme *runtime.Scheme) error {
	builder := runtime.NewSchemeBuilder(
		appsv1.AddToScheme, coordinationv1.AddToScheme, corev1.AddToScheme, policyv1.AddToScheme,
		discoveryv1.AddToScheme, networkingv1.AddToScheme, monitoringv1.AddToScheme, operatorsv2.AddToScheme,
	)
	return builder.AddToScheme(scheme)
}

func metricsOptions(options Options) (metricsserver.Options, error) {
	metrics := metricsserver.Options{
		BindAddress:   options.MetricsAddress,
		SecureServing: options.MetricsSecure,
		CertDir:       options.MetricsCertPath,
		CertName:      options.MetricsCertName,
		KeyName:       options.MetricsCertKey,
	}
	if options.MetricsSecure {
		metrics.FilterProvider = filters.WithAuthenticationAndAuthorization
	}
	if !options.EnableHTTP2 {
		// HTTP/2 lets a client that has not authenticated exhaust a server (CVE-2023-44487).
		metrics.TLSOpts = append(metrics.TLSOpts, func(config *tls.Config) { config.NextProtos = []string{"http/1.1"} })
	}
	if options.MetricsCertPath == "" {
		return metrics, nil
	}
	// controller-runtime would fall back to a self-signed certificate without a word.
	for _, name := range []string{options.MetricsCertName, options.MetricsCertKey} {
		if _, err := os.Stat(filepath.Join(options.MetricsCertPath, name)); err != nil {
			return metrics, fmt.Errorf("--metrics-cert-path must hold the certificate and its key: %w", err)
		}
	}
	return metrics, nil
}
