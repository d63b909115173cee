package manager

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/example/memcached-operator/internal/controller"
	"github.com/example/memcached-operator/internal/controller/scope"
	"github.com/example/memcached-operator/internal/manager/election"
	"github.com/example/memcached-operator/internal/resources"
)

// Options are the manager's flags and environment.
type Options struct {
	MetricsAddress  string
	MetricsSecure   bool
	MetricsCertPath string
	MetricsCertName string
	MetricsCertKey  string
	ProbeAddress    string
	EnableHTTP2     bool

	LeaderElect    bool
	ElectionMode   election.Mode
	LeaseNamespace string
	PodName        string

	controller.Options
}

// BindFlags sets the options to their defaults, and has flags fill them in.
func (o *Options) BindFlags(flags *flag.FlagSet) {
	flags.StringVar(&o.MetricsAddress, "metrics-bind-address", "0", "The address of the metrics endpoint, such as :8443. 0 turns it off.")
	flags.BoolVar(&o.MetricsSecure, "metrics-secure", true, "Serve metrics over HTTPS, to authenticated and authorized clients only.")
	flags.StringVar(&o.MetricsCertPath, "metrics-cert-path", "", "The directory of the metrics endpoint's certificate. Without it, one is self-signed.")
	flags.StringVar(&o.MetricsCertName, "metrics-cert-name", "tls.crt", "The certificate's file in that directory.")
	flags.StringVar(&o.MetricsCertKey, "metrics-cert-key", "tls.key", "The key's file in that directory.")
	flags.StringVar(&o.ProbeAddress, "health-probe-bind-address", ":8081", "The address of /healthz and /readyz. 0 turns them off.")
	flags.BoolVar(&o.EnableHTTP2, "enable-http2", false, "Offer HTTP/2 on the metrics endpoint.")
	flags.BoolVar(&o.LeaderElect, "leader-elect", false, "Elect a leader, so that only one manager acts.")
	o.ElectionMode = election.ModeForLife
	flags.Var(&o.ElectionMode, "leader-election-mode", "How --leader-elect elects: for-life or lease.")
	flags.StringVar(&o.LeaseNamespace, "leader-election-namespace", "", "The namespace of the lease, if not the pod's own.")
	flags.IntVar(&o.MaxConcurrentReconciles, "max-concurrent-reconciles", 8, "How many resources are reconciled at once.")
	flags.StringVar(&o.Environment.ClusterDomain, "cluster-domain", "cluster.local", "The cluster's DNS domain, for the addresses in status.")
}

// Complete reads the environment, and checks the options once the flags are parsed.
func (o *Options) Complete(getenv func(string) string) (err error) {
	if o.MaxConcurrentReconciles < 1 {
		return errors.New("--max-concurrent-reconciles must be 1 or more")
	}
	domain := strings.ToLower(strings.Trim(o.Environment.ClusterDomain, ". "))
	if len(validation.IsDNS1123Subdomain(domain)) > 0 {
		return fmt.Errorf("--cluster-domain=%q is no DNS name: give one such as cluster.local", o.Environment.ClusterDomain)
	}
	o.Environment.ClusterDomain = domain

	setting := func(name string) string { return strings.TrimSpace(getenv(name)) }
	o.Environment.MemcachedImage = cmp.Or(setting("RELATED_IMAGE_MEMCACHED"), setting("MEMCACHED_IMAGE"), resources.DefaultImage)
	o.Environment.AgentImage = setting("RELATED_IMAGE_AGENT")
	o.PodName = setting("POD_NAME")
	o.OperatorCondition = setting("OPERATOR_CONDITION_NAME")
	if o.Environment.OperatorNamespace, err = election.PodNamespace(); err != nil {
		return fmt.Errorf("reading the pod's namespace: %w", err)
	}
	o.Namespaces, err = scope.Parse(getenv(scope.EnvVar))
	return err
}
