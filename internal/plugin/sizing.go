package plugin

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"

	"github.com/example/memcached-operator/internal/sizing"
)

const barWidth = 40

type sizingOptions struct {
	*options
	output format
}

func newSizingCommand(common *options) *cobra.Command {
	o := &sizingOptions{options: common}
	command := &cobra.Command{
		Use:   "sizing NAME",
		Short: "Show the hit ratio that more or less memory would give",
		Long: `Show the hit ratio that a quarter to eight times today's memory would give, and the size past
which more gains little.

It comes from a sample of the recent requests, an hour's at most, and gives no advice on too
few. It needs spec.router.`,
		Example: `  kubectl memcached sizing sessions
  kubectl memcached sizing sessions -o json`,
		RunE: func(command *cobra.Command, args []string) error { return o.run(command.Context(), args[0]) },
	}
	o.output.addTo(command)
	return command
}

// SizingReport is what `sizing` prints. It has either Advice or NoAdvice.
type SizingReport struct {
	sizing.Curve
	Advice   *sizing.Advice `json:"advice,omitempty"`
	NoAdvice string         `json:"noAdvice,omitempty"`
}

func (o *sizingOptions) run(ctx context.Context, name string) error {
	c, err := o.connect()
	if err != nil {
		return err
	}
	cache, err := c.readSampled(ctx, name, "sizing")
	if err != nil {
		return err
	}
	o.warnUnlessReady(cache)
	current, err := c.tableOf(ctx, cache)
	if err != nil {
		return err
	}
	sizer, _ := current.Sizer()
	at := slices.IndexFunc(cache.servers, func(pod corev1.Pod) bool { return string(pod.UID) == sizer.Pod })
	if at < 0 {
		return fmt.Errorf("pod %s, which had the samples, is gone: try again when the cache is ready", sizer.Name)
	}
	var report SizingReport
	if report.Curve, err = call[sizing.Curve](ctx, &visitor{cluster: c}, &cache.servers[at], sizing.CurveProtocol, nil); err != nil {
		return fmt.Errorf("pod %s, which has the samples: %w", sizer.Name, err)
	}
	if report.Advice, report.NoAdvice = report.Advise(); o.output.isJSON {
		return printJSON(o.Out, report)
	}
	return report.print(o.Out)
}

func (r SizingReport) print(out io.Writer) error {
	var p page
	p.line(fmt.Sprintf("Seen: %d reads in %s, of which %d were sampled", r.Reads, time.Duration(r.Seconds)*time.Second, r.SampledReads))
	if len(r.Points) > 0 {
		p.line(fmt.Sprintf("Today: size %d with memory %s, and a hit ratio of %s", r.Members, sizeOf(float64(r.MemoryBytes)/float64(r.Members)), percent(r.MeasuredHitRatio)))
		p.line()
		p.line("MEMORY", "IN ALL", "HIT RATIO", "")
	}
	for _, point := range r.Points {
		filled := int(math.Round(point.HitRatio * barWidth))
		bar := strings.Repeat("█", filled) + strings.Repeat("·", barWidth-filled)
		if !point.HasFilled {
			bar += " not full yet"
		}
		p.line(fmt.Sprintf("%gx", point.Factor), sizeOf(point.Factor*float64(r.MemoryBytes)), percent(point.HitRatio), bar)
	}
	p.line()
	switch advice := r.Advice; {
	case advice == nil:
		p.line("No advice: " + r.NoAdvice)
	case advice.Factor == 1:
		p.line("More memory gains less than one point, and less would cost more than that")
	default:
		text := "More gains less than one point past size %d, or past memory %s at today's size"
		if advice.Factor == sizing.Factors[len(sizing.Factors)-1] {
			text = "The hit ratio still rises at size %d, or at memory %s with today's size"
		}
		p.line(fmt.Sprintf(text, advice.Members, sizeOf(float64(advice.MemberBytes))))
	}
	return p.writeTo(out)
}
