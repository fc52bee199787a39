// Package etcdstore keeps the marks of package idgen in etcd.
package etcdstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/opaqueid/opaqueid/store"
	"github.com/opaqueid/opaqueid/store/internal/marktext"
)

// connectTimeout bounds NewMarks, since etcd's client waits for a missing server without end.
const connectTimeout = 10 * time.Second

// MarksConfig configures [Marks]. The zero value is ready to use.
type MarksConfig struct {
	// Prefix starts each key. The default is "/opaqueid/marks/".
	Prefix string
}

// Marks is a [store.Marks] in etcd. It uses no lease, so nothing expires.
type Marks struct {
	kv     clientv3.KV
	prefix string
}

// NewMarks returns the store once etcd has answered a read, or an error within 10 s.
// kv is usually a *clientv3.Client, which stays the caller's to close.
func NewMarks(ctx context.Context, kv clientv3.KV, c MarksConfig) (*Marks, error) {
	if kv == nil {
		return nil, errors.New("etcdstore: the client is nil")
	}
	m := &Marks{kv: kv, prefix: cmp.Or(c.Prefix, "/opaqueid/marks/")}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	if _, err := kv.Get(ctx, m.prefix); err != nil {
		return nil, fmt.Errorf("etcdstore: cannot read from etcd: %w", err)
	}
	return m, nil
}

// Advance implements [store.Marks].
func (m *Marks) Advance(ctx context.Context, key string, old, next int64) (cur int64, ok bool, err error) {
	if err := store.CheckAdvance(key, old, next); err != nil {
		return 0, false, err
	}
	key = m.prefix + key
	unchanged := clientv3.Compare(clientv3.Value(key), "=", marktext.Format(old))
	if old == 0 {
		unchanged = clientv3.Compare(clientv3.CreateRevision(key), "=", 0)
	}
	txn := m.kv.Txn(ctx).If(unchanged)
	if next != old {
		txn = txn.Then(clientv3.OpPut(key, marktext.Format(next)))
	}
	reply, err := txn.Else(clientv3.OpGet(key)).Commit()
	if err == nil {
		if reply.Succeeded {
			return next, true, nil
		}
		if found := reply.Responses[0].GetResponseRange().Kvs; len(found) > 0 {
			cur, err = marktext.Parse(string(found[0].Value))
		}
	}
	if err != nil {
		return 0, false, fmt.Errorf("etcdstore: %s: %w", key, err)
	}
	return cur, false, nil
}
