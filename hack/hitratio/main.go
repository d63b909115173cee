// hitratio shows what an application sees of a change to its cache: the hit ratio, requests that fail, and
// reads of a value that had been replaced.
//
//	hitratio measure LABEL HOST COMMAND...   draws a live line while the command runs, and prints a series
//	hitratio plot                            turns the series on standard input into an SVG
//
// The servers are the addresses of HOST, which is looked up at the name server in CLUSTER_DNS.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
	"time"
)

const (
	sample = 500 * time.Millisecond
	// margin is how long to measure before the command and after it.
	margin  = 3 * time.Second
	longest = 5 * time.Minute
)

// series is one run.
type series struct {
	Label string
	// Ratios has the hit ratio of each sample. A read that fails counts as a miss.
	Ratios        []float64
	Failed, Stale int
}

func main() {
	var err error
	switch args := os.Args[1:]; {
	case len(args) == 1 && args[0] == "plot":
		err = plot(os.Stdin, os.Stdout)
	case len(args) > 3 && args[0] == "measure":
		err = measure(args[1], args[2], args[3:])
	default:
		err = errors.New("usage: hitratio measure LABEL HOST COMMAND... | hitratio plot")
	}
	if err != nil {
		log.Fatal(err)
	}
}

func measure(label, host string, command []string) error {
	ctx, cancel := context.WithTimeout(context.Background(), longest)
	defer cancel()
	app := newApplication(host)
	if err := app.fill(ctx); err != nil {
		return fmt.Errorf("filling the cache: %w", err)
	}

	ended := make(chan error, 1)
	go func() {
		time.Sleep(margin)
		output, err := exec.CommandContext(ctx, command[0], command[1:]...).CombinedOutput() //nolint:gosec // Running it is the point.
		if err != nil {
			err = fmt.Errorf("%w: %s", err, output)
		}
		time.Sleep(margin)
		ended <- err
	}()

	run := series{Label: label}
	fmt.Fprintf(os.Stderr, "%-8s", label)
	for len(ended) == 0 {
		// A lookup that fails leaves the servers as they were.
		_ = app.findServers(ctx)
		ratio := app.runFor(sample)
		run.Ratios = append(run.Ratios, ratio)
		fmt.Fprintf(os.Stderr, "%c", []rune("▁▂▃▄▅▆▇█")[int(ratio*7.2)])
	}
	run.Failed, run.Stale = app.failed, app.stale
	fmt.Fprintf(os.Stderr, "\n%8slowest hit ratio %.1f%%, %d failed requests, %d stale reads\n", "", 100*slices.Min(run.Ratios), run.Failed, run.Stale)
	return errors.Join(<-ended, json.NewEncoder(os.Stdout).Encode(run))
}
