package main

import (
	"database/sql"
	"errors"
	"log/slog"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/opaqueid/opaqueid"
)

// refuse answers in the shape of the middleware's refusals, so that clients handle one kind of error.
// Text is not translated: never put an internal ID in detail.
func refuse(c *gin.Context, status int, code, detail string) {
	c.Header("Content-Type", "application/problem+json")
	c.AbortWithStatusJSON(status, opaqueid.Refusal{
		Status: status, Title: http.StatusText(status), Code: code, Detail: detail, TraceID: opaqueid.TraceID(c),
	})
}

func notFound(c *gin.Context) {
	refuse(c, http.StatusNotFound, "not_found", "There is no such thing, or it is not yours.")
}

// invalid says what is expected. The binder's own error could quote an internal ID.
func invalid(c *gin.Context, expected string) {
	refuse(c, http.StatusBadRequest, "invalid_request", expected)
}

// fail answers for an error from the database or a generator.
func fail(c *gin.Context, err error) {
	if errors.Is(err, sql.ErrNoRows) {
		notFound(c)
		return
	}
	slog.ErrorContext(c.Request.Context(), "request failed", "error", err)
	refuse(c, http.StatusInternalServerError, "internal", "The server's log has the cause under this trace ID.")
}
