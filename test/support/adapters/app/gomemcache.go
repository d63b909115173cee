package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/bradfitz/gomemcache/memcache"
)

func adaptGomemcache(servers []string) {
	client := memcache.New(servers...)
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		switch reply, err := runGomemcache(client, strings.Fields(lines.Text())); {
		case errors.Is(err, memcache.ErrCacheMiss) || errors.Is(err, memcache.ErrNotStored):
			fmt.Println("no")
		case err != nil:
			fmt.Printf("error %q\n", err)
		default:
			fmt.Println(reply)
		}
	}
}

func runGomemcache(client *memcache.Client, words []string) (reply string, _ error) {
	item := &memcache.Item{Key: words[1], Value: []byte(words[len(words)-1])}
	switch words[0] {
	case "get":
		found, err := client.Get(item.Key)
		if err != nil {
			return "", err
		}
		return "value " + string(found.Value), nil
	case "incr":
		count, err := client.Increment(item.Key, 1)
		return fmt.Sprint("value ", count), err
	case "set":
		return "ok", client.Set(item)
	case "add":
		return "ok", client.Add(item)
	}
	return "ok", client.Delete(item.Key)
}
