package plugin

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/duration"
)

const (
	// maxPrefixes bounds a summary's memory, and maxShownPrefixes its table.
	maxPrefixes, maxShownPrefixes = 10_000, 50
	keyRow                        = "%10v  %8s  %8s  %s\n"
)

type keysOptions struct {
	*options
	groupingFlags
	certificate certificateFlags
	output      format
	summary     bool
}

func newKeysCommand(common *options) *cobra.Command {
	o := &keysOptions{options: common}
	command := &cobra.Command{
		Use:   "keys NAME",
		Short: "List a cache's keys, or sum them up by prefix",
		Long: `List a cache's keys, with each one's value size, TTL and time since its last use, or sum them up by prefix.

If the listing is cut short, the command says so and fails.`,
		Example: `  kubectl memcached keys sessions --prefix user:
  kubectl memcached keys sessions --summary
  kubectl memcached keys sessions -o json`,
		RunE: func(command *cobra.Command, args []string) error {
			switch err := checkLength("--prefix", o.prefix); {
			case err != nil:
				return err
			case o.summary:
				return o.summarize(command.Context(), args[0])
			}
			return o.stream(command.Context(), args[0])
		},
	}
	command.Flags().BoolVar(&o.summary, "summary", false, "Show the items and bytes of each prefix, and the share with no TTL")
	o.addTo(command)
	o.certificate.addTo(command)
	o.output.addTo(command)
	return command
}

// each visits every chosen item, with the name of its pod where there is no router.
func (o *keysOptions) each(ctx context.Context, name string, visit func(pod string, item listedItem) error) error {
	v, cache, pods, err := o.enter(ctx, name, o.certificate)
	if err != nil {
		return err
	}
	count, stop := o.showListing()
	defer stop()
	for _, pod := range pods {
		var items *spool
		if cache.Spec.Router != nil {
			err = v.list(ctx, &pod, o.prefix, count, func(item listedItem) error { return visit("", item) })
		} else if items, err = v.listAside(ctx, &pod, o.prefix, count); err == nil {
			// memcached holds up its clients while it waits for a listing's reader, which may be a pager.
			err = items.replay(func(item listedItem) error { return cmp.Or(ctx.Err(), visit(pod.Name, item)) })
			items.close()
		}
		if err != nil {
			return fmt.Errorf("the listing is incomplete: %w", failureAt(ctx, &pod, err))
		}
	}
	return nil
}

// ListedKey is one in the JSON of `keys`, which is {"keys": [...], "complete": true}.
type ListedKey struct {
	Key        Data  `json:"key"`
	ValueBytes int64 `json:"valueBytes"`
	// TTLSeconds is missing where there is no limit.
	TTLSeconds  *int64 `json:"ttlSeconds,omitempty"`
	IdleSeconds int64  `json:"idleSeconds"`
	Pod         string `json:"pod,omitempty"`
}

func describeSeconds(seconds *int64) string {
	if seconds == nil {
		return "none"
	}
	return duration.HumanDuration(time.Duration(*seconds) * time.Second)
}

func (o *keysOptions) stream(ctx context.Context, name string) error {
	out := bufio.NewWriter(o.Out)
	encoder, lead := json.NewEncoder(out), fmt.Sprintf(keyRow, "BYTES", "TTL", "LAST USE", "KEY")
	if o.output.isJSON {
		lead = "{\"keys\": [\n"
	}
	isEmpty, lastPod := true, ""
	err := o.each(ctx, name, func(pod string, item listedItem) (err error) {
		now := time.Now().Unix()
		key := ListedKey{Key: dataOf(item.Key), ValueBytes: item.ValueBytes, IdleSeconds: max(0, now-item.LastUsed), Pod: pod}
		if item.Expires != 0 {
			key.TTLSeconds = new(max(0, item.Expires-now))
		}
		_, _ = out.WriteString(lead)
		if lead, isEmpty = "", false; o.output.isJSON {
			lead = ","
			return encoder.Encode(key)
		}
		if pod != lastPod {
			lastPod = pod
			fmt.Fprintf(out, "# In pod %s\n", pod)
		}
		_, err = fmt.Fprintf(out, keyRow, key.ValueBytes, describeSeconds(key.TTLSeconds), describeSeconds(&key.IdleSeconds), key.Key)
		return err
	})
	switch {
	case isEmpty && o.output.isJSON:
		fmt.Fprintf(out, "{\"keys\": [], \"complete\": %t}\n", err == nil)
	case isEmpty && err == nil:
		say(o.ErrOut, "No keys found")
	case o.output.isJSON:
		fmt.Fprintf(out, "], \"complete\": %t}\n", err == nil)
	}
	return cmp.Or(err, out.Flush())
}

// Usage is what some items take. Bytes include their keys and memcached's headers.
type Usage struct {
	Items      int64 `json:"items"`
	Bytes      int64 `json:"bytes"`
	WithoutTTL int64 `json:"withoutTTL"`
}

func (u *Usage) add(more Usage) {
	*u = Usage{u.Items + more.Items, u.Bytes + more.Bytes, u.WithoutTTL + more.WithoutTTL}
}

// PrefixUsage is a row of a Summary.
type PrefixUsage struct {
	Prefix Data `json:"prefix"`
	Usage
}

// Summary has the largest prefix first. Others are those that were met after the first 10,000.
type Summary struct {
	All      Usage         `json:"all"`
	Prefixes []PrefixUsage `json:"prefixes"`
	Others   Usage         `json:"others,omitzero"`
}

func (o *keysOptions) summarize(ctx context.Context, name string) error {
	summary, grouping, prefixes := Summary{Prefixes: []PrefixUsage{}}, o.grouping(), map[string]*Usage{}
	if err := o.each(ctx, name, func(_ string, item listedItem) error {
		prefix, _ := grouping.PrefixOf(string(item.Key))
		if prefixes[prefix] == nil && len(prefixes) < maxPrefixes {
			prefixes[prefix] = &Usage{}
		}
		usage := Usage{Items: 1, Bytes: item.Bytes}
		if item.Expires == 0 {
			usage.WithoutTTL = 1
		}
		summary.All.add(usage)
		cmp.Or(prefixes[prefix], &summary.Others).add(usage)
		return nil
	}); err != nil {
		return err
	}
	for _, prefix := range slices.SortedFunc(maps.Keys(prefixes), func(a, b string) int {
		return cmp.Or(cmp.Compare(prefixes[b].Bytes, prefixes[a].Bytes), cmp.Compare(a, b))
	}) {
		summary.Prefixes = append(summary.Prefixes, PrefixUsage{dataOf([]byte(prefix)), *prefixes[prefix]})
	}
	if o.output.isJSON {
		return printJSON(o.Out, summary)
	}
	return summary.print(o.Out)
}

func (s Summary) print(out io.Writer) error {
	var p page
	row := func(name string, usage Usage) {
		p.line(name, strconv.FormatInt(usage.Items, 10), sizeOf(float64(usage.Bytes)),
			percent(float64(usage.Bytes)/float64(max(1, s.All.Bytes))), percent(float64(usage.WithoutTTL)/float64(max(1, usage.Items))))
	}
	p.line("PREFIX", "ITEMS", "BYTES", "SHARE", "NO TTL")
	for i, prefix := range s.Prefixes {
		if i < maxShownPrefixes {
			row(describePrefix(prefix.Prefix), prefix.Usage)
		} else {
			s.Others.add(prefix.Usage)
		}
	}
	if s.Others.Items > 0 {
		row("(others)", s.Others)
	}
	row("(all)", s.All)
	return p.writeTo(out)
}
