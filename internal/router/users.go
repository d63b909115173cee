package router

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/pod"
)

// The users come from the operator. They are saved, so that a router whose container restarts admits them without it.

func (r *router) usersFile() string { return filepath.Join(r.config.StateDir, "users") }

func (r *router) loadUsers() {
	var saved contract.Users
	encoded, err := os.ReadFile(r.usersFile())
	if err == nil {
		err = json.Unmarshal(encoded, &saved)
	}
	if err == nil {
		r.setUsers(saved)
	} else if !errors.Is(err, fs.ErrNotExist) {
		r.log.Error("Waiting for the operator to name the users, since the saved ones cannot be read")
	}
}

func (r *router) setUsers(users contract.Users) {
	r.usersMutex.Lock()
	defer r.usersMutex.Unlock()
	if reflect.DeepEqual(users, r.users) {
		return
	}
	r.users = users
	encoded, err := json.Marshal(users)
	if err == nil {
		err = pod.ReplaceFile(r.usersFile(), encoded)
	}
	if err != nil {
		// An earlier list must not bring back a right that this one has taken away.
		r.log.Error("Cannot save the users", "error", errors.Join(err, os.Remove(r.usersFile())))
	}
	r.proxy.SetUsers(users)
}
