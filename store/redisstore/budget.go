package redisstore

import (
	"context"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"
)

// budgetScript runs on a lane. A bucket is the time at which it is full again, in microseconds by
// Redis's clock, and the items paid for. It expires at that time.
var budgetScript = redis.NewScript(`
local time = redis.call('TIME')
local now = time[1] * 1000000 + time[2]
local function use(key, spend, item, size, refill)
	local bucket = redis.call('HMGET', key, 'full', 'paid')
	local full, paid = math.max(now, tonumber(bucket[1] or 0)), bucket[2] or ''
	local wait = full - (size - 1) * refill - now
	if wait > 0 or not spend then return math.max(wait, 0) end
	if item ~= '' then
		for at = 1, #paid, #item do
			if string.sub(paid, at, at + #item - 1) == item then return 0 end
		end
		paid = string.sub(paid .. item, -2 * size * #item)
	end
	redis.call('HSET', key, 'full', string.format('%.0f', full + refill), 'paid', paid)
	redis.call('PEXPIRE', key, math.ceil((full + refill - now) / 1000))
	return 0
end
local results = {}
for i, key in ipairs(KEYS) do
	local at = 4 * i - 1
	results[i] = use(key, ARGV[at] == '1', ARGV[at + 1], tonumber(ARGV[at + 2]), tonumber(ARGV[at + 3]))
end
return results
`)

// Wait implements throttle.Shared.
func (n *Nonces) Wait(ctx context.Context, bucket string, size int, refill time.Duration) (time.Duration, error) {
	return n.useBucket(ctx, bucket, false, "", size, refill)
}

// Spend implements throttle.Shared.
func (n *Nonces) Spend(ctx context.Context, bucket, item string, size int, refill time.Duration) (time.Duration, error) {
	return n.useBucket(ctx, bucket, true, item, size, refill)
}

func (n *Nonces) useBucket(ctx context.Context, bucket string, spend bool, item string, size int, refill time.Duration) (time.Duration, error) {
	name, shard := hashName(bucket)
	wait, err := n.budgets[shard%len(n.budgets)].call(ctx, n.prefixes[shard]+"b:"+name, spend, item, size, refill.Microseconds())
	if err != nil {
		return 0, fmt.Errorf("redisstore: reading a budget: %w", err)
	}
	return time.Duration(wait) * time.Microsecond, nil
}
