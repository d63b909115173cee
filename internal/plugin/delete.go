package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"

	"github.com/example/memcached-operator/internal/memcached/wire"
)

// deleteWindow is how many deletes are sent before their replies are read.
const deleteWindow = 256

type deleteOptions struct {
	*options
	certificate certificateFlags
	output      format
	prefix      string
	yes         bool
}

func newDeleteCommand(common *options) *cobra.Command {
	o := &deleteOptions{options: common}
	command := &cobra.Command{
		Use:   "delete NAME (KEY | --prefix PREFIX)",
		Short: "Delete one item, or all whose keys have a prefix",
		Long: `Delete one item, or all whose keys have a prefix, as a client would. Every copy follows.

For a prefix it counts the keys, and asks first unless you give --yes. Keys that appear after that count stay.`,
		Example: `  kubectl memcached delete sessions user:42
  kubectl memcached delete sessions --prefix user: --yes`,
		Args: func(command *cobra.Command, args []string) error {
			switch hasPrefix := command.Flags().Changed("prefix"); {
			case hasPrefix && len(args) == 1 && unquoted(o.prefix) == "":
				return errors.New("--prefix is empty, and would match every key: use flush for that")
			case hasPrefix && len(args) == 1:
				return checkLength("--prefix", o.prefix)
			case !hasPrefix && len(args) == 2:
				return checkKey(args[1])
			}
			return errors.New("give the name of one Memcached, and either a key or --prefix: " + command.CommandPath() + " NAME KEY")
		},
		RunE: func(command *cobra.Command, args []string) error { return o.run(command.Context(), args[0], args[1:]) },
	}
	command.Flags().StringVar(&o.prefix, "prefix", "", "Delete every key that starts with this")
	command.Flags().BoolVarP(&o.yes, "yes", "y", false, "Do not ask")
	o.certificate.addTo(command)
	o.output.addTo(command)
	return command
}

// DeleteReport is what `delete` prints.
type DeleteReport struct {
	Deleted int64 `json:"deleted"`
	// Error is why it has failed. More may then have been deleted than is known.
	Error string `json:"error,omitempty"`
}

func (o *deleteOptions) run(ctx context.Context, name string, keys []string) error {
	v, _, pods, err := o.enter(ctx, name, o.certificate)
	if err != nil {
		return err
	}
	var deleted int64
	if len(keys) == 0 {
		deleted, err = o.deletePrefix(ctx, v, name, pods)
	} else {
		deleted, err = deleteKey(ctx, v, name, pods, []byte(unquoted(keys[0])))
	}
	switch {
	case err != nil && o.output.isJSON:
		return errors.Join(err, printJSON(o.Out, DeleteReport{deleted, err.Error()}))
	case err != nil:
		return err
	case o.output.isJSON:
		return printJSON(o.Out, DeleteReport{Deleted: deleted})
	}
	say(o.Out, "Deleted "+countItems(deleted))
	return nil
}

func countItems(count int64) string {
	if count == 1 {
		return "1 item"
	}
	return fmt.Sprint(count, " items")
}

func deleteKey(ctx context.Context, v *visitor, name string, pods []corev1.Pod, key []byte) (int64, error) {
	var deleted atomic.Int64
	var failure error
	for _, pod := range pods {
		failure = cmp.Or(failure, v.delete(ctx, &pod, &deleted, func(visit func(listedItem) error) error { return visit(listedItem{Key: key}) }))
	}
	switch {
	case failure != nil:
		return deleted.Load(), fmt.Errorf("%s may still have the key: %w", name, failure)
	case deleted.Load() == 0:
		return 0, fmt.Errorf("%s has no key %s", name, dataOf(key))
	}
	return deleted.Load(), nil
}

func (o *deleteOptions) deletePrefix(ctx context.Context, v *visitor, name string, pods []corev1.Pod) (int64, error) {
	var found []*spool
	var count int64
	read, stop := o.showListing()
	defer stop()
	for _, pod := range pods {
		items, err := v.listAside(ctx, &pod, o.prefix, read)
		if err != nil {
			return 0, fmt.Errorf("nothing was deleted, since the keys cannot be listed: %w", failureAt(ctx, &pod, err))
		}
		defer items.close()
		found, count = append(found, items), count+int64(items.count)
	}
	stop()
	what := fmt.Sprintf("%s with the prefix %s from %s in namespace %s", countItems(count), dataOf([]byte(unquoted(o.prefix))), name, v.namespace)
	switch {
	case count == 0:
		return 0, nil
	case o.yes:
		say(o.ErrOut, "Deleting "+what)
	case !o.confirm(ctx, fmt.Sprintf("Delete %s, at %s?", what, v.config.Host)):
		return 0, errors.New("nothing was deleted: answer yes, or give --yes")
	}
	deleted, stop := o.showProgress("Waiting for the first deletes", "Deleted %d so far")
	defer stop()
	for i := range pods {
		if err := v.delete(ctx, &pods[i], deleted, found[i].replay); err != nil {
			return deleted.Load(), fmt.Errorf("only %d of %s are known to be deleted, so run it again: %w", deleted.Load(), countItems(count), err)
		}
	}
	return deleted.Load(), nil
}

// delete counts the items that were there.
func (v *visitor) delete(ctx context.Context, pod *corev1.Pod, deleted *atomic.Int64, each func(func(listedItem) error) error) error {
	return v.talkMeta(ctx, pod, func(conn *metaConn) error {
		sent := 0
		awaitReplies := func() error {
			for ; sent > 0; sent-- {
				if reply, err := conn.receive(); err != nil {
					return err
				} else if reply.Outcome == wire.Found {
					deleted.Add(1)
				}
			}
			return nil
		}
		if err := each(func(item listedItem) error {
			conn.send("md", item.Key, "")
			if sent++; sent < deleteWindow {
				return nil
			}
			return awaitReplies()
		}); err != nil {
			return err
		}
		return awaitReplies()
	})
}
