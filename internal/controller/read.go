package controller

import (
	"context"
	"fmt"
	"reflect"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// writeLog holds the versions that one resource's passes wrote, until the cache shows them. Without
// it a pass would repeat its predecessor's writes. Losing it is safe: every write is conditional.
type writeLog map[objectID]string

type objectID struct {
	kind reflect.Type
	name string
}

func idOf(object client.Object) objectID {
	return objectID{reflect.TypeOf(object), object.GetName()}
}

// unknownVersion marks an object that was deleted or whose write failed, and which the cache may be wrong about.
const unknownVersion = ""

// record notes the outcome of a write, and returns its error.
func (l writeLog) record(written client.Object, err error) error {
	id := idOf(written)
	l[id] = unknownVersion
	if err == nil {
		l[id] = written.GetResourceVersion()
	}
	return err
}

// writeLogs keeps the logs between passes. Only one pass at a time runs for a resource.
type writeLogs struct {
	mutex sync.Mutex
	logs  map[client.ObjectKey]writeLog
}

func (w *writeLogs) take(owner client.ObjectKey) writeLog {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	log, ok := w.logs[owner]
	if !ok {
		return writeLog{}
	}
	delete(w.logs, owner)
	return log
}

func (w *writeLogs) keep(owner client.ObjectKey, log writeLog) {
	if len(log) == 0 {
		return
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.logs == nil {
		w.logs = map[client.ObjectKey]writeLog{}
	}
	w.logs[owner] = log
}

// read gets an object from the cache, or from the API server where the cache lags the write log or,
// unless trustMiss, does not have it.
func (p *pass) read(ctx context.Context, key client.ObjectKey, into client.Object, trustMiss bool) error {
	id := objectID{reflect.TypeOf(into), key.Name}
	written, logged := p.log[id]
	err := p.cached.Get(ctx, key, into)
	switch {
	case err == nil && (!logged || isAtLeast(into.GetResourceVersion(), written)):
		delete(p.log, id)
		return nil
	case apierrors.IsNotFound(err) && trustMiss && !logged, client.IgnoreNotFound(err) != nil:
		return err
	}
	reflect.ValueOf(into).Elem().SetZero()
	err = p.API.Get(ctx, key, into)
	if err == nil {
		p.log[id] = into.GetResourceVersion()
	} else if apierrors.IsNotFound(err) {
		delete(p.log, id)
	}
	return err
}

func isAtLeast(version, wanted string) bool {
	order, err := resourceversion.CompareResourceVersion(version, wanted)
	return err == nil && order >= 0
}

// find reads the object that has one of the resource's names, whoever it belongs to. The cache holds
// labelled objects only, so a miss proves nothing. For a new resource it is all but certain, though,
// and the create that follows fails if it was wrong.
func (p *pass) find(ctx context.Context, name string, into client.Object) (bool, error) {
	willCreate := p.isNew() && p.desired != nil && !p.owner.Spec.Paused && p.owner.DeletionTimestamp == nil
	err := p.read(ctx, client.ObjectKey{Namespace: p.owner.Namespace, Name: name}, into, willCreate)
	if client.IgnoreNotFound(err) != nil {
		return false, fmt.Errorf("reading %s %s: %w", kindOf(into), name, err)
	}
	return err == nil, nil
}

func (p *pass) isNew() bool {
	return p.stored.ObservedGeneration < 0
}

func (p *pass) controls(object client.Object) bool {
	return metav1.IsControlledBy(object, p.owner)
}

func kindOf(object client.Object) string {
	return reflect.TypeOf(object).Elem().Name()
}
