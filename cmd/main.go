// The manager runs the Memcached operator.
package main

import (
	"flag"
	"fmt"
	"os"
	"runtime/debug"

	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	// Lets a kubeconfig use an OIDC provider.
	_ "k8s.io/client-go/plugin/pkg/client/auth"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/controller"
	"github.com/example/memcached-operator/internal/manager"
	// +kubebuilder:scaffold:imports
)

// version is set by the linker.
var version = "devel"

var (
	scheme   = runtime.NewScheme()
	setupLog = ctrl.Log.WithName("setup")
)

func init() {
	utilruntime.Must(manager.AddToScheme(scheme))
	utilruntime.Must(cachev1alpha1.AddToScheme(scheme))
	// +kubebuilder:scaffold:scheme
}

func main() {
	var options manager.Options
	options.BindFlags(flag.CommandLine)
	var logging zap.Options
	logging.BindFlags(flag.CommandLine)
	printVersion := flag.Bool("version", false, "Print the version and exit.")
	flag.Parse()
	if *printVersion {
		fmt.Println("memcached-operator", version)
		return
	}

	// The heap is mostly a cache that stays, so room for it to double would be wasted.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(25)
	}
	logger := zap.New(zap.UseFlagOptions(&logging))
	ctrl.SetLogger(logger)
	klog.SetLogger(logger)

	mgr, err := newManager(&options)
	if err != nil {
		setupLog.Error(err, "Cannot start the manager")
		os.Exit(1)
	}
	if err := (&controller.MemcachedReconciler{Client: mgr.GetClient(), Options: options.Options}).SetupWithManager(mgr); err != nil {
		setupLog.Error(err, "Cannot create a controller", "controller", "Memcached")
		os.Exit(1)
	}
	// +kubebuilder:scaffold:builder

	setupLog.Info("Starting", "version", version, "namespaces", options.Namespaces)
	if err := mgr.Start(ctrl.SetupSignalHandler()); err != nil {
		setupLog.Error(err, "The manager stopped")
		os.Exit(1)
	}
}

func newManager(options *manager.Options) (ctrl.Manager, error) {
	if flag.NArg() > 0 {
		return nil, fmt.Errorf("unexpected argument %q: write a flag's value as --flag=value", flag.Arg(0))
	}
	if err := options.Complete(os.Getenv); err != nil {
		return nil, err
	}
	config, err := ctrl.GetConfig()
	if err != nil {
		return nil, fmt.Errorf("finding the cluster: %w", err)
	}
	return manager.New(config, scheme, *options)
}
