package plugin

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/cli-runtime/pkg/printers"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
)

// page gathers lines for a terminal. What pods and the API server say stays text: it can neither move the
// cursor nor break a table.
type page struct {
	text strings.Builder
}

// line adds a line whose cells are aligned with those of its neighbours.
func (p *page) line(cells ...string) {
	for i, cell := range cells {
		if i > 0 {
			p.text.WriteByte('\t')
		}
		p.text.WriteString(printers.EscapeTerminal(strings.Join(strings.Fields(cell), " ")))
	}
	p.text.WriteByte('\n')
}

func (p *page) writeTo(out io.Writer) error {
	table := printers.GetNewTabWriter(out)
	for block := range strings.SplitAfterSeq(p.text.String(), "\n\n") {
		if _, err := io.WriteString(table, block); err != nil {
			return err
		}
		if err := table.Flush(); err != nil {
			return err
		}
		table.SetRememberedWidths(nil)
	}
	return nil
}

// say writes one line.
func say(out io.Writer, text string) {
	var p page
	p.line(text)
	_, _ = io.WriteString(out, p.text.String())
}

func (p *page) addImport(status *cachev1alpha1.ImportStatus) {
	if status == nil {
		return
	}
	text := string(status.Step)
	if status.Items+status.Remaining > 0 {
		text += fmt.Sprintf(", %d items copied, %d to go", status.Items, status.Remaining)
	}
	if percent := status.HitsFromOldServersPercent; percent != nil {
		text += fmt.Sprintf(", %d%% of hits from the old servers", *percent)
	}
	p.line("Import:", text)
	p.line("Still connected there:", cmp.Or(strings.Join(status.Connected, ", "), "none seen"))
	p.line("Still writing there:", cmp.Or(strings.Join(status.Writers, ", "), "none seen"))
}

// addUnsecured takes nil for what is not optional.
func (p *page) addUnsecured(label string, connections *int32) {
	if connections != nil {
		p.line(label, fmt.Sprintf("%d connections would be refused", *connections))
	}
}

func (r Report) print(out io.Writer, now time.Time) error {
	var p page
	p.line("Name:", r.Name)
	p.line("Namespace:", r.Namespace)
	mode := fmt.Sprintf("%s, size %d", r.Mode, r.Size)
	if r.Copies > 1 {
		mode += fmt.Sprintf(", %d copies", r.Copies)
	}
	p.line("Mode:", mode)
	label := "Addresses:"
	for _, endpoint := range r.Endpoints {
		p.line(label, endpoint)
		label = ""
	}
	for _, field := range [][2]string{{"SRV records:", r.Discovery}, {"Binding Secret:", r.Binding}} {
		if field[1] != "" {
			p.line(field[0], field[1])
		}
	}
	if r.Router != nil && r.Router.Move != nil {
		p.line("Move:", describeMove(r.Router.Move))
	}
	if r.Router != nil && r.Router.LastMove != nil {
		p.line("Last move:", describeMove(r.Router.LastMove))
	}
	p.addImport(r.Import)
	if r.Router != nil {
		p.addUnsecured("Without a login:", r.Router.ConnectionsWithoutLogin)
		p.addUnsecured("Without TLS:", r.Router.ConnectionsWithoutTLS)
	}

	p.line()
	p.line("CONDITION", "STATUS", "REASON", "MESSAGE")
	for _, condition := range r.Conditions {
		p.line(condition.Type, string(condition.Status), condition.Reason, condition.Message)
	}

	p.line()
	const roleColumn = 2
	addRow := func(cells ...string) {
		if r.Copies <= 1 {
			cells = slices.Delete(cells, roleColumn, roleColumn+1)
		}
		p.line(cells...)
	}
	addRow("MEMBER", "POD", "ROLE", "STATE", "NODE", "ZONE", "VERSION", "ITEMS", "FULL", "HIT RATIO", "EVICTIONS", "CONNECTIONS", "LAST HANDOVER OR MOVE")
	for _, row := range r.Members {
		addRow(row.cells(row.index(), now)...)
	}
	for _, row := range r.Routers {
		addRow(row.cells("router", now)...)
	}

	if notes := slices.Concat(r.failures(), r.Warnings); len(notes) > 0 {
		p.line()
		for _, note := range notes {
			p.line("Warning: " + note)
		}
	}
	return p.writeTo(out)
}

// failures has a line for each cause, since one missing right fails every row.
func (r Report) failures() (lines []string) {
	var causes []string
	pods := map[string][]string{}
	for _, row := range slices.Concat(r.Members, r.Routers) {
		if row.Error == "" {
			continue
		}
		if pods[row.Error] == nil {
			causes = append(causes, row.Error)
		}
		pods[row.Error] = append(pods[row.Error], row.Pod)
	}
	for _, cause := range causes {
		lines = append(lines, fmt.Sprintf("no figures from %s: %s", strings.Join(pods[cause], ", "), cause))
	}
	return lines
}

const none = "-"

func (r Row) index() string {
	if r.Index == nil {
		return none
	}
	return strconv.Itoa(int(*r.Index))
}

func (r Row) cells(member string, now time.Time) []string {
	var items, full, hitRatio, evictions, connections, outcome string
	if stats := r.Stats; stats != nil {
		items, full, evictions = strconv.FormatUint(stats.Items, 10), percent(stats.Fullness), strconv.FormatUint(stats.Evictions, 10)
		if stats.HitRatio != nil {
			hitRatio = percent(*stats.HitRatio)
		}
	}
	if r.Connections != nil {
		connections = strconv.FormatUint(*r.Connections, 10)
	}
	if r.LastOutcome != nil {
		outcome = duration.HumanDuration(now.Sub(r.LastOutcome.Time.Time)) + " ago: " + describeOutcome(r.LastOutcome)
	}
	cells := []string{member, r.Pod, string(r.Role), r.State, r.Node, r.Zone, r.Version, items, full, hitRatio, evictions, connections, outcome}
	for i := range cells {
		cells[i] = cmp.Or(cells[i], none)
	}
	return cells
}

func percent(ratio float64) string {
	return fmt.Sprintf("%.1f%%", 100*ratio)
}

func describeOutcome(outcome *cachev1alpha1.Outcome) string {
	text := fmt.Sprintf("%s %s, %d items", outcome.Result, strings.ToLower(string(outcome.Kind)), outcome.Items)
	if outcome.Pause != nil {
		text += ", paused " + outcome.Pause.Duration.String()
	}
	if outcome.Why != "" {
		text += " (" + outcome.Why + ")"
	}
	return text
}

func describeMove(move *cachev1alpha1.MoveStatus) string {
	text := fmt.Sprintf("members %v, %d items (%.1f MiB) moved", move.Members, move.Items, float64(move.Bytes)/(1<<20))
	if move.Remaining > 0 {
		text += fmt.Sprintf(", %d to go", move.Remaining)
	}
	if move.Dropped > 0 {
		text += fmt.Sprintf(", %d dropped", move.Dropped)
	}
	if move.CompletionTime != nil {
		text = fmt.Sprintf("%s: %s, in %s", move.Result, text, move.CompletionTime.Sub(move.StartTime.Time))
	}
	if move.Why != "" {
		text += " (" + move.Why + ")"
	}
	return text
}
