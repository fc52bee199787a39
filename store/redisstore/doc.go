// Package redisstore keeps opaqueid's state in Redis, so that a fleet can share it.
package redisstore
