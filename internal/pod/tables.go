package pod

import (
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync"

	"github.com/example/memcached-operator/internal/contract"
)

// Tables keeps the newest table that the pod has heard of, through restarts of its container.
type Tables struct {
	// TakeUp is given each table once it is saved, one at a time and in order.
	TakeUp   func(contract.Table)
	StateDir string
	Log      *slog.Logger

	mutex sync.Mutex
	epoch int64
}

func (t *Tables) file() string {
	return filepath.Join(t.StateDir, "table")
}

// Restore takes up the table that an earlier container saved, if one did.
func (t *Tables) Restore() {
	var table contract.Table
	saved, err := os.ReadFile(t.file())
	if err == nil {
		err = json.Unmarshal(saved, &table)
	}
	if err == nil {
		_ = t.Offer(&table)
	} else if !errors.Is(err, fs.ErrNotExist) {
		t.Log.Error("Waiting for a table, since the saved one cannot be read", "error", err)
	}
}

// Offer takes up a table if it is newer than the pod's. nil is no table.
func (t *Tables) Offer(table *contract.Table) error {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if table == nil || table.Epoch <= t.epoch {
		return nil
	}
	if err := t.save(table); err != nil {
		t.Log.Error("Could not take up a table", "epoch", table.Epoch, "error", err)
		return err
	}
	t.epoch = table.Epoch
	t.Log.Info("Taking up a table", "epoch", table.Epoch, "phase", table.Phase, "members", len(table.Members), "next", len(table.Next))
	t.TakeUp(*table)
	return nil
}

func (t *Tables) save(table *contract.Table) error {
	if err := table.Check(); err != nil {
		return err
	}
	content, err := json.Marshal(table)
	if err != nil {
		return err
	}
	return ReplaceFile(t.file(), content)
}
