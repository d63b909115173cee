// The manager runs the Memcached operator.
package main

import (
	"flag"
	"fmt"
	"os"
	"runtime/debug"

	// Lets a kubeconfig use an OIDC provider.
	_ "k8s.io/client-go/plugin/pkg/client/auth"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"

	"github.com/example/memcached-operator/internal/manager"
)

// version is set by the linker.
var version = "devel"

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
	if err := run(options); err != nil {
		logger.Error(err, "The manager stopped")
		os.Exit(1)
	}
}

func run(options manager.Options) error {
	if flag.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q: write a flag's value as --flag=value", flag.Arg(0))
	}
	if err := options.Complete(os.Getenv); err != nil {
		return err
	}
	config, err := ctrl.GetConfig()
	if err != nil {
		return fmt.Errorf("finding the cluster: %w", err)
	}
	ctrl.Log.Info("Starting", "version", version, "namespaces", options.Namespaces)
	return manager.Run(ctrl.SetupSignalHandler(), config, options)
}
