// Command mimir drives the memcached client of Mimir, which lives in dskit. Its argument is a file of
// Mimir's configuration. It is a module of its own, so that dskit's dependencies never meet the operator's.
package main

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/go-kit/log"
	"github.com/grafana/dskit/cache"
	"github.com/prometheus/client_golang/prometheus"
	"go.yaml.in/yaml/v3"
)

type configuration struct {
	BlocksStorage struct {
		BucketStore struct {
			ChunksCache cache.BackendConfig `yaml:"chunks_cache"`
		} `yaml:"bucket_store"`
	} `yaml:"blocks_storage"`
}

func main() {
	client, err := connect(os.Args[1])
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	fmt.Println("ready")
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		if value, err := run(context.Background(), client, strings.Fields(lines.Text())); err != nil {
			fmt.Printf("error %q\n", err)
		} else {
			fmt.Println("ok", value)
		}
	}
}

func connect(path string) (cache.Cache, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()

	var config configuration
	chunks := &config.BlocksStorage.BucketStore.ChunksCache
	// Registering the flags sets the defaults.
	chunks.Memcached.RegisterFlagsWithPrefix("", flag.NewFlagSet("", flag.PanicOnError))
	decoder := yaml.NewDecoder(file)
	decoder.KnownFields(true)
	if err := decoder.Decode(&config); err != nil {
		return nil, err
	}
	if chunks.Backend == "" {
		return nil, errors.New("chunks_cache.backend is not set")
	}
	return cache.CreateClient("chunks", *chunks, log.NewLogfmtLogger(os.Stderr), prometheus.NewRegistry())
}

func run(ctx context.Context, client cache.Cache, words []string) (string, error) {
	switch command, key := words[0], words[1]; command {
	case "set":
		return "", client.Set(ctx, key, []byte(words[2]), time.Hour)
	case "delete":
		return "", client.Delete(ctx, key)
	default:
		return string(client.GetMulti(ctx, []string{key})[key]), nil
	}
}
