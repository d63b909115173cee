// Package pod is what the agent and the router both do in a pod: read its volumes, serve metrics, and
// call the cache's members.
package pod

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/contract/credentials"
)

// readSecret reads some keys of a Secret's volume. One that is missing is empty.
func readSecret(dir string, keys []string) (credentials.Data, error) {
	// The kubelet swaps this link, so every key that is read through it is of one version.
	if version, err := filepath.EvalSymlinks(filepath.Join(dir, "..data")); err == nil {
		dir = version
	}
	data := credentials.Data{}
	for _, key := range keys {
		content, err := os.ReadFile(filepath.Clean(filepath.Join(dir, key)))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		data[key] = content
	}
	return data, nil
}

// ReadKeys reads the cache's keys. They rotate, so read them for each use.
func ReadKeys(dir string) (contract.Keys, error) {
	data, err := readSecret(dir, contract.KeyNames)
	if err != nil {
		return nil, err
	}
	return contract.Keys(data), CheckKeys(data)
}

// KeysIn returns a function that is ReadKeys of a directory.
func KeysIn(dir string) func() (contract.Keys, error) {
	return func() (contract.Keys, error) { return ReadKeys(dir) }
}

// CheckKeys fails unless a Secret has all of the cache's keys.
func CheckKeys(data credentials.Data) error {
	for _, name := range contract.KeyNames {
		if len(data[name]) != contract.KeyBytes {
			return fmt.Errorf("the cache's key %q is missing or damaged", name)
		}
	}
	return nil
}

// ReadUID reads the pod's UID from the downward API.
func ReadUID(podDir string) (string, error) {
	uid, err := os.ReadFile(filepath.Clean(filepath.Join(podDir, contract.UIDFile)))
	return string(uid), err
}

// ReplaceFile never lets a reader see part of the content.
func ReplaceFile(path string, content []byte) error {
	if err := os.WriteFile(path+".new", content, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
