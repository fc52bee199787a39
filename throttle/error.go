package throttle

import "time"

// The values of Error.Code. They do not change between releases.
const (
	CodeBadIDs    = "too_many_bad_ids" // the budget of bad IDs is spent
	CodeRateLimit = "rate_limited"     // the rate limit is exceeded
)

// An Error is a refusal with status 429. All of it may be shown to the client.
type Error struct {
	// Code is one of the Code constants.
	Code string
	// Detail names the cause and what to do about it.
	Detail string
	// RetryAfter is the wait, rounded up to whole seconds for the header of that name.
	RetryAfter time.Duration
}

// Error returns the code and the detail.
func (e *Error) Error() string { return e.Code + ": " + e.Detail }

func tooManyBadIDs(wait time.Duration) error {
	return &Error{CodeBadIDs, "This client has sent too many IDs that are not valid. Wait for Retry-After, and send only IDs that the API returned.", wholeSeconds(wait)}
}

func tooManyRequests(wait time.Duration) error {
	return &Error{CodeRateLimit, "This client is sending requests too fast. Wait for Retry-After.", wholeSeconds(wait)}
}

func wholeSeconds(wait time.Duration) time.Duration {
	return (wait + time.Second - 1).Truncate(time.Second)
}
