package plugin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
)

type statusOptions struct {
	*options
	certificate certificateFlags
	output      string
	watch       bool
	interval    time.Duration
}

func newStatusCommand(common *options) *cobra.Command {
	o := &statusOptions{options: common}
	command := &cobra.Command{
		Use:   "status NAME",
		Short: "Show a cache's conditions and addresses, and the figures of each member and router",
		Long: `Show a cache's conditions and addresses, and the figures of each member and router.

The figures come from each pod, through a port-forward. A pod that gives none gets a
warning, and the other rows are complete.`,
		Example: `  kubectl memcached status sessions
  kubectl memcached status sessions --watch
  kubectl memcached status sessions -o json`,
		RunE: func(command *cobra.Command, args []string) error { return o.run(command.Context(), args[0]) },
	}
	command.Flags().StringVarP(&o.output, "output", "o", "", "The output format: json, or left out for a table")
	command.Flags().BoolVarP(&o.watch, "watch", "w", false, "Show it again and again, until interrupted")
	command.Flags().DurationVar(&o.interval, "interval", 2*time.Second, "The wait between two reports of --watch")
	o.certificate.addTo(command)
	cobra.CheckErr(command.RegisterFlagCompletionFunc("output", cobra.FixedCompletions([]string{"json"}, cobra.ShellCompDirectiveNoFileComp)))
	return command
}

func (o *statusOptions) run(ctx context.Context, name string) error {
	switch {
	case o.output != "" && o.output != "json":
		return fmt.Errorf("--output %q is not known: use json, or leave it out for a table", o.output)
	case o.interval <= 0:
		return errors.New("--interval must be more than zero: for example 5s")
	}
	c, err := o.connect()
	if err != nil {
		return err
	}
	if err := o.show(ctx, c, name); err != nil || !o.watch {
		return err
	}
	for sleep(ctx, o.interval) {
		if o.output == "" {
			fmt.Fprintf(o.Out, "\n--- %s\n", time.Now().Format(time.TimeOnly))
		}
		if err := o.show(ctx, c, name); isLasting(err) {
			return err
		} else if err != nil && ctx.Err() == nil {
			say(o.ErrOut, "Warning: "+err.Error())
		}
	}
	return nil
}

func (o *statusOptions) show(ctx context.Context, c *cluster, name string) error {
	cache, err := c.read(ctx, name)
	if err != nil {
		return err
	}
	report := cache.outline()
	if (&visitor{cluster: c, flags: o.certificate}).fill(ctx, &report); ctx.Err() != nil {
		return errInterrupted
	}
	if o.output == "" {
		return report.print(o.Out, time.Now())
	}
	encoder := json.NewEncoder(o.Out)
	encoder.SetIndent("", "    ")
	return encoder.Encode(report)
}
