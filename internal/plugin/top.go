package plugin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/example/memcached-operator/internal/traffic"
)

// minShownSamples leaves out the keys that are in the sample by chance.
const minShownSamples = 3

// groupingFlags choose keys, and sort them into prefixes.
type groupingFlags struct {
	prefix, delimiter string
}

func (f *groupingFlags) addTo(command *cobra.Command) {
	command.Flags().StringVar(&f.prefix, "prefix", "", "Take only the keys that start with this")
	command.Flags().StringVar(&f.delimiter, "delimiter", ":", "What ends a key's prefix, after --prefix")
}

func (f groupingFlags) grouping() traffic.Grouping {
	return traffic.Grouping{Prefix: []byte(unquoted(f.prefix)), Delimiter: f.delimiter}
}

func describePrefix(prefix Data) string {
	if prefix.Text != nil && *prefix.Text == "" {
		return "(none)"
	}
	return prefix.String()
}

type topOptions struct {
	*options
	groupingFlags
	watchFlags
	output format
	rows   int
}

func newTopCommand(common *options) *cobra.Command {
	o := &topOptions{options: common}
	command := &cobra.Command{
		Use:   "top NAME",
		Short: "Show the hottest keys and prefixes, and the busiest clients",
		Long: `Show the hottest keys and prefixes, and the busiest clients, of the last 10 seconds.

The rates are estimates, from the samples of every router. It needs spec.router.`,
		Example: `  kubectl memcached top sessions
  kubectl memcached top sessions --prefix user: --watch
  kubectl memcached top sessions -o json`,
		RunE: func(command *cobra.Command, args []string) error {
			if o.rows < 1 || o.rows > traffic.MaxRows {
				return fmt.Errorf("--rows must be from 1 to %d", traffic.MaxRows)
			}
			if err := errors.Join(checkLength("--prefix", o.prefix), checkLength("--delimiter", o.delimiter)); err != nil {
				return err
			}
			ctx := command.Context()
			return o.repeat(ctx, o.watchFlags, o.output, func(c *cluster) error { return o.show(ctx, c, args[0]) })
		},
	}
	command.Flags().IntVar(&o.rows, "rows", 10, "How many keys, prefixes and clients to show")
	o.groupingFlags.addTo(command)
	o.watchFlags.addTo(command)
	o.output.addTo(command)
	return command
}

// TopReport is what `top` prints.
type TopReport struct {
	All      traffic.Rates `json:"all"`
	Keys     []HotKey      `json:"keys"`
	Prefixes []HotPrefix   `json:"prefixes"`
	Clients  []BusyClient  `json:"clients"`
	// Routers counts those that have answered, and Errors has the rest.
	Routers int      `json:"routers"`
	Errors  []string `json:"errors,omitempty"`
}

// HotKey is a row.
type HotKey struct {
	Key    Data  `json:"key"`
	Member int32 `json:"member"`
	traffic.Rates
}

// HotPrefix is a row.
type HotPrefix struct {
	Prefix Data `json:"prefix"`
	traffic.Rates
}

// BusyClient has its Pod as NAMESPACE/NAME, where that is known.
type BusyClient struct {
	Address string `json:"address"`
	Pod     string `json:"pod,omitempty"`
	traffic.Rates
}

func (o *topOptions) show(ctx context.Context, c *cluster, name string) error {
	cache, err := c.readSampled(ctx, name, "top")
	if err != nil {
		return err
	}
	o.warnUnlessReady(cache)
	report := TopReport{Keys: []HotKey{}, Prefixes: []HotPrefix{}, Clients: []BusyClient{}}
	top, err := o.askRouters(ctx, &visitor{cluster: c}, cache, &report)
	if err != nil {
		return err
	}
	report.All = top.All
	for _, row := range top.Keys[:min(len(top.Keys), o.rows)] {
		if row.Samples >= minShownSamples {
			report.Keys = append(report.Keys, HotKey{dataOf(row.Name), row.Member, row.Rates})
		}
	}
	for _, row := range top.Prefixes[:min(len(top.Prefixes), o.rows)] {
		report.Prefixes = append(report.Prefixes, HotPrefix{dataOf(row.Name), row.Rates})
	}
	for _, row := range top.Clients[:min(len(top.Clients), o.rows)] {
		report.Clients = append(report.Clients, BusyClient{string(row.Name), c.podAt(ctx, string(row.Name)), row.Rates})
	}
	if o.output.isJSON {
		err = printJSON(o.Out, report)
	} else {
		err = report.print(o.Out)
	}
	if len(report.Errors) > 0 {
		return fmt.Errorf("%w: %s", errIncomplete, report.Errors[0])
	}
	return err
}

// askRouters includes those that are terminating, which may serve their clients for a day.
func (o *topOptions) askRouters(ctx context.Context, v *visitor, cache snapshot, report *TopReport) (traffic.Top, error) {
	routers := slices.DeleteFunc(slices.Clone(cache.routers), func(pod corev1.Pod) bool { return !isRunning(&pod) })
	question, err := json.Marshal(o.grouping())
	if err != nil {
		return traffic.Top{}, err
	}
	tops, errs := make([]traffic.Top, len(routers)), make([]error, len(routers))
	var group errgroup.Group
	group.SetLimit(maxVisits)
	for i := range routers {
		group.Go(func() error {
			if tops[i], errs[i] = call[traffic.Top](ctx, v, &routers[i], traffic.Protocol, question); errs[i] != nil {
				errs[i] = fmt.Errorf("router %s: %w", routers[i].Name, errs[i])
			}
			return errs[i]
		})
	}
	failure := group.Wait()
	for _, err := range errs {
		if err == nil {
			report.Routers++
		} else {
			report.Errors = append(report.Errors, err.Error())
		}
	}
	switch {
	case ctx.Err() != nil:
		return traffic.Top{}, errInterrupted
	case report.Routers == 0:
		return traffic.Top{}, cmp.Or(failure, fmt.Errorf("no router of %s runs", cache.Name))
	}
	return traffic.Merge(tops), nil
}

// podAt is "" where the user may not see the pod, or the address is a node's, which several share.
func (c *cluster) podAt(ctx context.Context, ip string) string {
	selector := metav1.ListOptions{FieldSelector: fields.Set{"status.podIP": ip, "status.phase": string(corev1.PodRunning)}.String(), ResourceVersion: "0"}
	pods, err := c.core.Pods(metav1.NamespaceAll).List(ctx, selector)
	if apierrors.IsForbidden(err) {
		pods, err = c.core.Pods(c.namespace).List(ctx, selector)
	}
	if err != nil || len(pods.Items) != 1 || pods.Items[0].Spec.HostNetwork {
		return ""
	}
	return pods.Items[0].Namespace + "/" + pods.Items[0].Name
}

func (r TopReport) print(out io.Writer) error {
	var p page
	p.line(fmt.Sprintf("%.0f requests and %sB a second, in the last %s, through %d of %d routers",
		r.All.Requests, sizeOf(r.All.Bytes), traffic.Window, r.Routers, r.Routers+len(r.Errors)))
	if r.All.Requests == 0 {
		return p.writeTo(out)
	}
	heading := func(name string, more ...string) {
		p.line()
		p.line(append([]string{name, "REQUESTS/S", "SHARE", "BYTES/S", "HIT RATIO"}, more...)...)
	}
	row := func(name string, rates traffic.Rates, more ...string) {
		hitRatio := "-"
		if rates.Reads > 0 {
			hitRatio = percent(rates.Hits / rates.Reads)
		}
		p.line(append([]string{name, fmt.Sprintf("%.1f", rates.Requests), percent(rates.Requests / r.All.Requests), sizeOf(rates.Bytes), hitRatio}, more...)...)
	}
	if len(r.Keys) == 0 {
		p.line()
		p.line("No key stands out")
	} else {
		heading("KEY", "MEMBER")
	}
	for _, key := range r.Keys {
		row(key.Key.String(), key.Rates, strconv.Itoa(int(key.Member)))
	}
	heading("PREFIX")
	for _, prefix := range r.Prefixes {
		row(describePrefix(prefix.Prefix), prefix.Rates)
	}
	heading("CLIENT")
	for _, client := range r.Clients {
		row(cmp.Or(client.Pod, client.Address), client.Rates)
	}
	return p.writeTo(out)
}
