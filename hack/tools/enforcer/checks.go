package main

import (
	"strings"
	"time"

	"github.com/cloudnativelabs/kube-router/v2/pkg/utils"
)

// recheckPeriod is how soon a fixed rule is put back, if kube-proxy has inserted its own ahead of it.
const recheckPeriod = 15 * time.Second

// fixedRules remembers the controller's checks of the rules that no policy changes. It makes about twenty in
// each sync, with a process for each, which would be most of its work while tests make and end pods.
type fixedRules struct {
	utils.IPTablesHandler
	since   time.Time
	present map[string]bool
	lists   map[string][]string
}

func (f *fixedRules) forget() {
	f.since, f.present, f.lists = time.Now(), map[string]bool{}, map[string][]string{}
}

func (f *fixedRules) isPresent(check func() (bool, error), name ...string) (_ bool, err error) {
	if time.Since(f.since) > recheckPeriod {
		f.forget()
	}
	key := strings.Join(name, " ")
	if !f.present[key] {
		f.present[key], err = check()
	}
	return f.present[key], err
}

func (f *fixedRules) ChainExists(table, chain string) (bool, error) {
	return f.isPresent(func() (bool, error) { return f.IPTablesHandler.ChainExists(table, chain) }, table, chain)
}

func (f *fixedRules) Exists(table, chain string, rule ...string) (bool, error) {
	return f.isPresent(func() (bool, error) { return f.IPTablesHandler.Exists(table, chain, rule...) }, append([]string{table, chain}, rule...)...)
}

func (f *fixedRules) AppendUnique(table, chain string, rule ...string) error {
	if exists, err := f.Exists(table, chain, rule...); exists || err != nil {
		return err
	}
	return f.Append(table, chain, rule...)
}

func (f *fixedRules) List(table, chain string) (_ []string, err error) {
	key := table + " " + chain
	if f.lists[key] == nil {
		f.lists[key], err = f.IPTablesHandler.List(table, chain)
	}
	return f.lists[key], err
}

func (f *fixedRules) Insert(table, chain string, position int, rule ...string) error {
	f.forget()
	return f.IPTablesHandler.Insert(table, chain, position, rule...)
}
