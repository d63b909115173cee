package plugin

import (
	"context"
	"time"

	"github.com/spf13/cobra"
)

type statusOptions struct {
	*options
	certificate certificateFlags
	output      format
	watchFlags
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
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			return o.repeat(ctx, o.watchFlags, o.output, func(c *cluster) error { return o.show(ctx, c, args[0]) })
		},
	}
	o.output.addTo(command)
	o.addTo(command)
	o.certificate.addTo(command)
	return command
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
	if o.output.isJSON {
		return printJSON(o.Out, report)
	}
	return report.print(o.Out, time.Now())
}
