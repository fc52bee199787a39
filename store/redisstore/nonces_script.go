package redisstore

import "github.com/redis/go-redis/v9"

// markerLua reads the marker in KEYS[1], which says since when this Redis has remembered nonces.
// A marker that is missing was flushed. One that another server process wrote came through a
// snapshot or replication, which may lag. Either way a new epoch begins.
const markerLua = `
local function info(section, field)
	return string.match(redis.call('INFO', section), field .. ':([^\r]*)') or ''
end
local server = info('server', 'run_id')
local time = redis.call('TIME')[1]
local marker = redis.call('HMGET', KEYS[1], 'server', 'epoch', 'since', 'lost', 'highest', 'written')
if marker[1] ~= server then
	marker = {server, ARGV[1], ARGV[2], '0', time, time}
	redis.call('HSET', KEYS[1], 'server', server, 'epoch', ARGV[1], 'since', ARGV[2], 'lost', '0', 'highest', time, 'written', time)
end
`

// openScript returns the epoch and the eviction policy.
var openScript = redis.NewScript(markerLua + `return {marker[2], info('memory', 'maxmemory_policy')}`)

// The results of claimScript.
const (
	nonceClaimed = iota
	nonceReplayed
	nonceForgotten
	nonceRecovering
	nonceOverShare
	nonceClockSkew
)

// claimScript runs on a lane. KEYS[2] counts each account's claims for a minute. ARGV[3] is the epoch
// that the caller started in, and ARGV[4] an account's share.
var claimScript = redis.NewScript(markerLua + `
-- A caller from an earlier epoch is a witness that nonces were lost, some perhaps dated ahead.
local since, lost = tonumber(marker[3]), marker[4] == '1'
if not lost and ARGV[3] ~= marker[2] then
	lost = true
	redis.call('HSET', KEYS[1], 'lost', '1')
end
-- The batch that began the epoch may have set out before the loss.
if lost then since = math.max(since, tonumber(marker[6])) end

-- The clock that expires nonces also decides which are too old to judge.
local grace = 5
local highest = tonumber(marker[5])
if tonumber(time) > highest then
	highest = tonumber(time)
	redis.call('HSET', KEYS[1], 'highest', time)
end

local share, held, results = tonumber(ARGV[4]), {}, {}
local function claim(key, stamp, account, created, expires, now, latest)
	local floor = lost and since + latest - now + 1 or since
	if created < floor then return (lost and floor > now) and 3 or 2 end
	if expires + grace < highest then return 5 end
	held[account] = held[account] or tonumber(redis.call('HGET', KEYS[2], account) or 0)
	if held[account] < share and redis.call('SET', key, stamp, 'NX', 'EXAT', expires + grace + 1) then
		held[account] = held[account] + 1
		return 0
	end
	local owner = redis.call('GET', key)
	if not owner then return 4 end
	-- Our own stamp means that the client library resent the batch after losing the reply.
	return owner == stamp and 0 or 1
end
for i = 1, #KEYS - 2 do
	local at = 5 * i
	results[i] = claim(KEYS[i + 2], ARGV[1] .. i, ARGV[at],
		tonumber(ARGV[at + 1]), tonumber(ARGV[at + 2]), tonumber(ARGV[at + 3]), tonumber(ARGV[at + 4]))
end
for account, count in pairs(held) do redis.call('HSET', KEYS[2], account, count) end
if redis.call('TTL', KEYS[2]) == -1 then redis.call('EXPIRE', KEYS[2], 60) end
return results
`)
