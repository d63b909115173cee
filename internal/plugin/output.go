package plugin

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/spf13/cobra"
)

const progressPeriod = 2 * time.Second

// format is the flag --output.
type format struct {
	isJSON bool
}

func (f *format) addTo(command *cobra.Command) {
	command.Flags().VarP(f, "output", "o", "The output format: json, or left out for a table")
	cobra.CheckErr(command.RegisterFlagCompletionFunc("output", cobra.FixedCompletions([]string{"json"}, cobra.ShellCompDirectiveNoFileComp)))
}

func (f *format) String() string { return "" }
func (f *format) Type() string   { return "string" }

func (f *format) Set(value string) error {
	if f.isJSON = value == "json"; !f.isJSON && value != "" {
		return errors.New("use json, or leave it out for a table")
	}
	return nil
}

func printJSON[T any](out io.Writer, report T) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "    ")
	return encoder.Encode(report)
}

// watchFlags repeat a report.
type watchFlags struct {
	watch    bool
	interval time.Duration
}

func (f *watchFlags) addTo(command *cobra.Command) {
	command.Flags().BoolVarP(&f.watch, "watch", "w", false, "Show it again and again, until interrupted")
	command.Flags().DurationVar(&f.interval, "interval", 2*time.Second, "The wait between two reports of --watch")
}

// errIncomplete is for a report that has been shown, with warnings of what it lacks.
var errIncomplete = errors.New("the report is incomplete")

func (o *options) repeat(ctx context.Context, flags watchFlags, output format, show func(*cluster) error) error {
	if flags.interval <= 0 {
		return errors.New("--interval must be more than zero: for example 5s")
	}
	c, err := o.connect()
	if err != nil {
		return err
	}
	if err := show(c); !flags.watch || err != nil && !errors.Is(err, errIncomplete) {
		return err
	}
	for sleep(ctx, flags.interval) {
		if !output.isJSON {
			fmt.Fprintf(o.Out, "\n--- %s\n", time.Now().Format(time.TimeOnly))
		}
		if err := show(c); isLasting(err) {
			return err
		} else if err != nil && ctx.Err() == nil {
			say(o.ErrOut, "Warning: "+err.Error())
		}
	}
	return nil
}

func (o *options) confirm(ctx context.Context, question string) bool {
	fmt.Fprintf(o.ErrOut, "%s [y/N] ", question)
	answers := make(chan string, 1)
	go func() {
		answer, _ := bufio.NewReader(o.In).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(answer))
	}()
	select {
	case answer := <-answers:
		return answer == "y" || answer == "yes"
	case <-ctx.Done():
		return false
	}
}

// showProgress tells a count now and then, until stop is called.
func (o *options) showProgress(atZero, format string) (count *atomic.Int64, stop func()) {
	count = &atomic.Int64{}
	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for sleep(ctx, progressPeriod) {
			if count.Load() == 0 {
				say(o.ErrOut, atZero)
			} else {
				say(o.ErrOut, fmt.Sprintf(format, count.Load()))
			}
		}
	}()
	return count, func() {
		cancel()
		<-stopped
	}
}

func (o *options) showListing() (count *atomic.Int64, stop func()) {
	return o.showProgress("Waiting for the cache to list its keys", "Read %d keys so far")
}

// Data is a key or a value. It is in base64 where a terminal could act on it, or JSON could not hold it.
type Data struct {
	Text   *string `json:"text,omitempty"`
	Base64 []byte  `json:"base64,omitempty"`
}

func dataOf(bytes []byte) Data {
	if text := string(bytes); utf8.ValidString(text) && !strings.ContainsFunc(text, func(char rune) bool { return !unicode.IsPrint(char) }) {
		return Data{Text: &text}
	}
	return Data{Base64: bytes}
}

// String is one word, in quotes and with escapes where it would not be.
func (d Data) String() string {
	text := string(d.Base64)
	if d.Text != nil {
		if text = *d.Text; text != "" && !strings.ContainsAny(text, `" `) {
			return text
		}
	}
	return strings.ReplaceAll(strconv.Quote(text), " ", `\x20`)
}

// sizeOf words a number of bytes as a spec would.
func sizeOf(bytes float64) string {
	unit := ""
	for _, larger := range []string{"Ki", "Mi", "Gi", "Ti"} {
		if bytes >= 1024 {
			bytes, unit = bytes/1024, larger
		}
	}
	return strings.TrimSuffix(strconv.FormatFloat(bytes, 'f', min(1, len(unit)), 64), ".0") + unit
}
