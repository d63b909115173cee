package member

import (
	"reflect"
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/contract"
)

const (
	// movePeriod is how soon the operator hears of each step of a move.
	movePeriod = 2 * time.Millisecond
	// progressPeriod bounds how often a move's counts alone make the operator write a status.
	progressPeriod = 2 * time.Second
)

type reporting struct {
	uid     string
	reports contract.Outbox[contract.Report]
	// showsTable is set while the operator has lost its own.
	showsTable bool
	// reported is the last report without its counts, and counted when those were last sent.
	reported         contract.Report
	checked, counted time.Duration
}

func (m *member) reportIfDue() {
	own := m.runs[0].replica.Table()
	if own.Epoch != m.reported.Replicas[0].Epoch || own.Move != nil && m.now-m.checked > movePeriod {
		m.report()
	}
}

func (m *member) report() {
	m.checked = m.now
	report := contract.Report{UID: m.uid, Terminating: m.terminated != 0, ShowsTable: m.showsTable}
	if own := m.runs[0].replica.Table(); m.showsTable && own.Epoch > 0 {
		report.Table = own.Encode()
	}
	for _, r := range m.runs {
		report.Replicas = append(report.Replicas, r.report())
	}
	uncounted := report
	uncounted.Replicas = slices.Clone(report.Replicas)
	for i := range uncounted.Replicas {
		replica := &uncounted.Replicas[i]
		if replica.Move = (contract.Progress{}); replica.Import != nil {
			replica.Import = new(*replica.Import)
			replica.Import.Counts = contract.ImportCounts{}
		}
	}
	if m.now-m.counted >= progressPeriod || !reflect.DeepEqual(uncounted, m.reported) {
		m.reported, m.counted = uncounted, m.now
		m.reports.Update(func(sent *contract.Report) { *sent = report })
	}
}
