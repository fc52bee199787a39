package store_test

import (
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/opaqueid/opaqueid/store"
	"github.com/opaqueid/opaqueid/store/storetest"
)

func TestMemoryNonces(t *testing.T) {
	storetest.Nonces(t, func(*testing.T) store.Nonces { return store.NewMemoryNonces(store.MemoryConfig{}) })
}

func TestMemoryNoncesRefuseWhatAnEarlierProcessMayHaveSeen(t *testing.T) {
	nonce := storetest.NewNonce("web")
	sameSecond := store.NewMemoryNonces(store.MemoryConfig{Since: time.Unix(nonce.Created, 999e6)})
	assert.NoError(t, sameSecond.Claim(t.Context(), nonce))
	restarted := store.NewMemoryNonces(store.MemoryConfig{Since: time.Unix(nonce.Created+1, 0)})
	assert.ErrorIs(t, restarted.Claim(t.Context(), nonce), store.ErrForgotten)
}

func TestMemoryNoncesShareTheirCapacity(t *testing.T) {
	nonces := store.NewMemoryNonces(store.MemoryConfig{Capacity: 1000})
	var claimed []store.Nonce
	flood := func(account string, delay int64) (count int) {
		for ; ; count++ {
			nonce := storetest.NewNonce(account)
			nonce.KeyID = nonce.Value // more keys must not buy more room
			nonce.Now, nonce.Created, nonce.Expires = nonce.Now+delay, nonce.Created+delay, nonce.Expires+delay
			if err := nonces.Claim(t.Context(), nonce); err != nil {
				require.ErrorIs(t, err, store.ErrFull)
				return count
			}
			claimed = append(claimed, nonce)
		}
	}
	assert.Equal(t, 750, flood("first", 0))
	assert.Equal(t, 125, flood("second", 0))
	for i := range 100 {
		flood(strconv.Itoa(i), 0)
	}
	assert.Len(t, claimed, 1000)
	for _, nonce := range claimed {
		require.ErrorIs(t, nonces.Claim(t.Context(), nonce), store.ErrReplayed, "a live nonce was evicted")
	}
	assert.Equal(t, 750, flood("first", 3600), "the room comes back")
}

func TestMemoryNoncesAgreeWithAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	now := int64(1_800_000_000)
	nonces := store.NewMemoryNonces(store.MemoryConfig{Since: time.Unix(now-60, 0)})
	expiries := map[string]int64{}
	for range 200_000 {
		if random.IntN(500) == 0 {
			now += random.Int64N(4)
		}
		created := now - 60 + random.Int64N(66)
		nonce := store.Nonce{KeyID: "web", Value: strconv.Itoa(random.IntN(40_000)), Created: created, Expires: created + 60, Now: now}
		var want error
		if expiries[nonce.Value] >= now {
			want = store.ErrReplayed
		} else {
			expiries[nonce.Value] = nonce.Expires
		}
		require.Equal(t, want, nonces.Claim(t.Context(), nonce))
	}
}
