// Package plugin is `kubectl memcached`. It does everything through the API server, with the user's own rights.
package plugin

import (
	"errors"
	"maps"
	"slices"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
)

// options are what every command has.
type options struct {
	genericiooptions.IOStreams
	kubeconfig *genericclioptions.ConfigFlags
}

// NewCommand returns the plugin's root command.
func NewCommand(version string, streams genericiooptions.IOStreams) *cobra.Command {
	o := &options{IOStreams: streams, kubeconfig: genericclioptions.NewConfigFlags(true)}
	root := &cobra.Command{
		Use:           "kubectl-memcached",
		Short:         "Look into, empty and restart the caches of the memcached operator",
		Version:       version,
		Annotations:   map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl memcached"},
		SilenceErrors: true,
		SilenceUsage:  true,
		// kubectl's own script completes its plugins, by calling their hidden __complete command.
		CompletionOptions: cobra.CompletionOptions{HiddenDefaultCmd: true},
	}
	root.SetIn(streams.In)
	root.SetOut(streams.Out)
	root.SetErr(streams.ErrOut)
	o.kubeconfig.AddFlags(root.PersistentFlags())
	cobra.CheckErr(errors.Join(
		root.RegisterFlagCompletionFunc("namespace", completion(o.namespaces)),
		root.RegisterFlagCompletionFunc("context", completion(o.contexts)),
	))
	for _, command := range []*cobra.Command{
		newStatusCommand(o), newTopCommand(o), newKeysCommand(o), newGetCommand(o), newDeleteCommand(o), newSizingCommand(o), newFlushCommand(o), newRestartCommand(o),
	} {
		if command.ValidArgsFunction = completion(o.cacheNames); command.Args == nil {
			command.Args = oneName
		}
		root.AddCommand(command)
	}
	return root
}

func oneName(command *cobra.Command, args []string) error {
	if len(args) != 1 {
		return errors.New("give the name of one Memcached: " + command.CommandPath() + " NAME")
	}
	return nil
}

func completion(list func(*cobra.Command, []string) ([]string, error)) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		names, err := list(command, args)
		if err != nil {
			cobra.CompDebugln(err.Error(), false)
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}

func (o *options) cacheNames(command *cobra.Command, args []string) (names []string, _ error) {
	if len(args) > 0 {
		return nil, nil
	}
	c, err := o.connect()
	if err != nil {
		return nil, err
	}
	caches, err := c.listCaches(command.Context())
	for _, cache := range caches {
		names = append(names, cache.Name)
	}
	return names, err
}

func (o *options) namespaces(command *cobra.Command, _ []string) (names []string, _ error) {
	c, err := o.connect()
	if err != nil {
		return nil, err
	}
	list, err := c.core.Namespaces().List(command.Context(), metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for _, namespace := range list.Items {
		names = append(names, namespace.Name)
	}
	return names, nil
}

func (o *options) contexts(*cobra.Command, []string) ([]string, error) {
	config, err := o.kubeconfig.ToRawKubeConfigLoader().RawConfig()
	return slices.Sorted(maps.Keys(config.Contexts)), err
}
