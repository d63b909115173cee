// hitratio shows what a rollout does to a cache's hit ratio. It reads keys as an application would, storing
// each that it misses, while a command restarts the pods.
//
//	hitratio measure LABEL SERVER,... COMMAND...   draws a live line, and prints a series
//	hitratio plot                                  turns the series on standard input into an SVG
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/bradfitz/gomemcache/memcache"
)

const (
	keys           = 30_000
	readsPerSecond = 2000
	sample         = 500 * time.Millisecond
	// margin is how long to measure before the command and after it.
	margin  = 3 * time.Second
	longest = 5 * time.Minute
)

// series is the hit ratio in each sample of one run. A read that fails counts as a miss.
type series struct {
	Label  string
	Ratios []float64
}

func main() {
	var err error
	switch args := os.Args[1:]; {
	case len(args) == 1 && args[0] == "plot":
		err = plot(os.Stdin, os.Stdout)
	case len(args) > 3 && args[0] == "measure":
		err = measure(args[1], strings.Split(args[2], ","), args[3:])
	default:
		err = errors.New("usage: hitratio measure LABEL SERVER,... COMMAND... | hitratio plot")
	}
	if err != nil {
		log.Fatal(err)
	}
}

func item(number int) *memcache.Item {
	return &memcache.Item{Key: fmt.Sprint("demo:", number), Value: make([]byte, 1000)}
}

func measure(label string, servers, command []string) error {
	ctx, cancel := context.WithTimeout(context.Background(), longest)
	defer cancel()
	client := memcache.New(servers...)
	client.Timeout = 100 * time.Millisecond
	for number := range keys {
		for err := client.Set(item(number)); err != nil; err = client.Set(item(number)) {
			if ctx.Err() != nil {
				return fmt.Errorf("filling the cache: %w", err)
			}
			time.Sleep(sample)
		}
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
	fmt.Fprintf(os.Stderr, "%-14s", label)
	for len(ended) == 0 {
		ratio := readForOneSample(client)
		run.Ratios = append(run.Ratios, ratio)
		fmt.Fprintf(os.Stderr, "%c", []rune("▁▂▃▄▅▆▇█")[int(ratio*7.2)])
	}
	fmt.Fprintf(os.Stderr, "  lowest %.0f%%, last %.0f%%\n", 100*slices.Min(run.Ratios), 100*run.Ratios[len(run.Ratios)-1])
	return errors.Join(<-ended, json.NewEncoder(os.Stdout).Encode(run))
}

func readForOneSample(client *memcache.Client) float64 {
	var reads, hits float64
	for began := time.Now(); time.Since(began) < sample; reads++ {
		wanted := item(rand.IntN(keys)) //nolint:gosec // It picks a key, not a secret.
		if _, err := client.Get(wanted.Key); err == nil {
			hits++
		} else {
			_ = client.Set(wanted)
		}
		time.Sleep(time.Until(began.Add(time.Duration(reads) * time.Second / readsPerSecond)))
	}
	return hits / reads
}
