package etcdstore_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/opaqueid/opaqueid/internal/testenv"
	"github.com/opaqueid/opaqueid/store"
	"github.com/opaqueid/opaqueid/store/etcdstore"
	"github.com/opaqueid/opaqueid/store/storetest"
)

func connect(t *testing.T, addr string) *clientv3.Client {
	client, err := clientv3.New(clientv3.Config{Endpoints: []string{addr}})
	require.NoError(t, err)
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func TestMarks(t *testing.T) {
	addr := testenv.Etcd(t).Source
	open := func(t *testing.T) store.Marks {
		marks, err := etcdstore.NewMarks(t.Context(), connect(t, addr), etcdstore.MarksConfig{})
		require.NoError(t, err)
		return marks
	}
	storetest.Marks(t, open)

	client, marks := connect(t, addr), open(t)
	t.Run("the format is pinned", func(t *testing.T) {
		_, err := client.Put(t.Context(), "/opaqueid/marks/worker/7", "1798869603000")
		require.NoError(t, err)
		_, ok, err := marks.Advance(t.Context(), "worker/7", 1798869603000, 1798869606000)
		require.NoError(t, err)
		assert.True(t, ok)
		reply, err := client.Get(t.Context(), "/opaqueid/marks/worker/7")
		require.NoError(t, err)
		assert.Equal(t, "1798869606000", string(reply.Kvs[0].Value))
	})
	t.Run("a corrupt mark is refused", func(t *testing.T) {
		_, err := client.Put(t.Context(), "/opaqueid/marks/corrupt", "")
		require.NoError(t, err)
		_, _, err = marks.Advance(t.Context(), "corrupt", 0, 1)
		assert.ErrorIs(t, err, store.ErrCorruptMark)
	})
}

func TestMissingServerShowsAtStartUp(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := etcdstore.NewMarks(ctx, connect(t, testenv.FreeAddr(t)), etcdstore.MarksConfig{})
	assert.ErrorContains(t, err, "cannot read from etcd")
}
