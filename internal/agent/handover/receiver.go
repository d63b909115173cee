package handover

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/agent/memfile"
	"github.com/example/memcached-operator/internal/contract"
)

const (
	// loadTimePerItem is more than memcached takes to load one. Its clock stands still meanwhile, which
	// would lengthen every TTL.
	loadTimePerItem = 300 * time.Nanosecond
)

// takeOver waits for the pod's member, and starts memcached with what its predecessor gives. It starts
// none in a pod that is terminated or withdrawn first, or that has stopped for good.
func (m *Member) takeOver(ctx, terminated context.Context) error {
	t := &takeover{Member: m, outcome: emptyOutcome("the predecessor stopped without handing over")}
	defer t.close()
	// A container that restarts after it has served has no predecessor left, and starts empty.
	if m.phases.get() != serving {
		// A pod tries once in its life.
		t.wantsItems = !m.phases.move(waiting, taking)
		if !t.fencePredecessors(terminated) || !m.phases.move(serving, waiting, taking) {
			return nil
		}
	}
	t.reportPrepared()
	if err := t.start(ctx); err != nil {
		return err
	}
	if t.hadPredecessor {
		logOutcome(t.outcome, m.Log, "Took over the member")
		publishOutcome(t.outcome, m.Registry)
		m.reports.Update(func(report *contract.Report) { report.TookOver = new(t.outcome) })
	}
	if t.link != nil {
		t.link.socket.deadline = time.Time{}
		if err := send(t.link, t.outcome); err != nil {
			m.Log.Warn("Cannot tell the predecessor the outcome", "error", err)
		}
	}
	return nil
}

// reportPrepared has the operator move the member's Service here, as late as can be: until now the
// predecessor has served it.
func (m *Member) reportPrepared() {
	m.reports.Update(func(report *contract.Report) { report.Prepared, report.Unreachable = true, "" })
}

// takeover is the successor's side of a transfer.
type takeover struct {
	*Member
	member                     int
	wantsItems, hadPredecessor bool

	// link is kept once the predecessor has stopped, to tell it the outcome.
	link    *link
	mapping *memfile.Mapping
	// ordered is when the predecessor was told to stop.
	ordered time.Time
	outcome contract.Outcome
}

func (t *takeover) close() {
	t.mapping.Close()
	if t.link != nil {
		t.link.close()
	}
}

// fencePredecessors returns true once no earlier pod of the member can answer a client again.
//
// It calls the latest first. One that has served had fenced all before it, so they are not asked: what
// they hold is out of date. A predecessor that cannot be reached is waited for until the operator drops
// it from the list or its grace period must be over. A refused connection proves nothing, as it may be a firewall's.
func (t *takeover) fencePredecessors(ctx context.Context) bool {
	var assigned time.Time
	var withdrawn []string
	var lastFailure string
	for ; ctx.Err() == nil && t.phases.get() == waiting; pause(ctx, pollPeriod) {
		assignment := t.assignment()
		if assignment == nil {
			continue
		}
		if assigned.IsZero() {
			assigned, t.hadPredecessor = time.Now(), assignment.Epoch > 0
		}
		t.member = assignment.Member
		running := slices.DeleteFunc(assignment.Predecessors, func(p contract.Predecessor) bool { return slices.Contains(withdrawn, p.UID) })
		index := slices.IndexFunc(running, func(p contract.Predecessor) bool {
			return time.Since(assigned) < time.Duration(p.GraceSeconds)*time.Second
		})
		if index < 0 {
			return true
		}
		// One that is given up by this pod's own clock may have served after the list was made.
		t.wantsItems = t.wantsItems && index == 0

		predecessor := running[index]
		switch answer, err := t.call(ctx, predecessor); {
		case answer == offerStopped:
			return true
		case answer == offerWithdrawn:
			withdrawn = append(withdrawn, predecessor.UID)
		case err != nil && lastFailure != predecessor.UID:
			lastFailure = predecessor.UID
			t.reports.Update(func(report *contract.Report) { report.Unreachable = predecessor.UID })
			t.Log.Info("Waiting for a predecessor to answer or to stop", "uid", predecessor.UID, "error", err)
		}
	}
	return false
}

// call returns offerStopped, whatever became of the items, once the predecessor is known to have stopped.
func (t *takeover) call(ctx context.Context, predecessor contract.Predecessor) (offerKind, error) {
	link, err := t.dial(ctx, predecessor)
	if err != nil {
		return "", err
	}
	defer func() {
		if t.link != link {
			link.close()
		}
	}()

	asked := request{Predecessor: predecessor.UID}
	if t.wantsItems {
		asked.Format = &t.file.Format
	}
	offered, err := exchange[request, offer](link, asked)
	if err != nil || offered.Kind != offerReady {
		return offered.Kind, err
	}
	if err := t.prepare(offered); err != nil {
		t.wantsItems, t.outcome = false, emptyOutcome(err.Error())
		return "", err
	}
	if !t.phases.move(taking, waiting) {
		return "", errors.New("a later pod has the member")
	}
	t.reportPrepared()
	t.ordered = time.Now()
	listed, err := exchange[order, manifest](link, order{Stop: true})
	if err != nil {
		// The predecessor may or may not have stopped, so it is called again.
		t.phases.move(waiting, taking)
		t.outcome = emptyOutcome(whyBroken(err))
		return "", err
	}
	t.link, link.socket.deadline = link, t.ordered.Add(t.Timeout)
	t.outcome = t.receiveItems(listed, offered.Items)
	return offerStopped, nil
}

// prepare does all that can be done while the predecessor still serves.
func (t *takeover) prepare(offered offer) (err error) {
	t.mapping.Close()
	t.mapping = nil
	if offered.Path != contract.ByItems {
		return t.file.Reserve(offered.Pages)
	}
	pages := memfile.FirstPages(min(max(0, offered.Bytes), int64(t.file.Format.Pages())*memfile.PageBytes))
	if err := t.file.Reserve(pages); err != nil {
		return err
	}
	t.mapping, err = t.file.Map(pages)
	return err
}

// receiveItems seals the file, unless the outcome is empty.
func (t *takeover) receiveItems(listed manifest, forecastItems int64) contract.Outcome {
	outcome, state := contract.Outcome{Result: contract.Warm, Path: listed.Path, Items: forecastItems}, listed.State
	switch {
	case listed.Path == contract.ByFile && t.wantsItems:
		outcome.Bytes = listed.Pages.Bytes(t.file.Format.Pages())
		// Part of a file is of no use, since its lists run through all of it.
		if err := t.file.ReadPages(t.link.secure, listed.Pages); err != nil {
			return emptyOutcome(whyBroken(err))
		}
	case listed.Path == contract.ByItems && t.wantsItems && t.file.Format.Understood:
		if t.mapping == nil {
			var err error
			if t.mapping, err = t.file.Map(nil); err != nil {
				return emptyOutcome(err.Error())
			}
		}
		builder := t.mapping.Build(state)
		bytes, err := readItems(bufio.NewReaderSize(t.link.secure, bufferBytes), builder)
		state, outcome.Items, outcome.Bytes = builder.Finish(), builder.Count, bytes
		if err != nil {
			outcome.Result, outcome.Why = contract.Partial, whyBroken(err)
		} else if builder.Count < listed.Items {
			outcome.Result, outcome.Why = contract.Partial, fmt.Sprintf("%d of %d items fit", builder.Count, listed.Items)
		}
	default:
		return emptyOutcome(cmp.Or(listed.Why, "the predecessor gave nothing"))
	}
	if err := t.file.Seal(state, time.Since(t.ordered)+time.Duration(outcome.Items)*loadTimePerItem); err != nil {
		return emptyOutcome(err.Error())
	}
	return outcome
}

// readItems leaves whole items in the builder, whatever the error.
func readItems(from *bufio.Reader, into *memfile.Builder) (bytes int64, err error) {
	var item memfile.Item
	for {
		if more, err := readItem(from, &item); !more {
			return bytes, err
		}
		if err := into.Add(&item, from); err != nil {
			return bytes, err
		}
		bytes += int64(len(item.Key)) + int64(item.ValueBytes)
	}
}

func whyBroken(err error) string {
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return "time ran out"
	}
	return "the transfer was cut or damaged"
}

// start starts memcached, and starts it empty if it cannot load the items.
func (t *takeover) start(ctx context.Context) error {
	launch := t.file.Load
	if t.outcome.Result == contract.Empty {
		launch = t.file.StartEmpty
	}
	starting, cancel := context.WithTimeout(ctx, max(silenceLimit, t.Timeout))
	defer cancel()
	process, err := launch(starting, t.Server.Start)
	if err != nil && t.outcome.Result != contract.Empty {
		t.outcome = emptyOutcome("memcached failed on the items: " + err.Error())
		return t.start(ctx)
	} else if err != nil {
		return err
	}
	if !t.ordered.IsZero() {
		t.outcome.Pause = time.Since(t.ordered)
	}
	t.outcome.Member = t.member
	t.process.Store(process)
	return nil
}
