package main

import (
	"database/sql"
	"errors"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/opaqueid/opaqueid"
)

type user struct {
	ID   int64  `json:"id"`
	Name string `json:"name"`
}

// requireUser finds the user who signed the request. Here a client's name is always that of its user.
// Where clients and users are named apart, check opaqueid.SignerKind too.
func (a *app) requireUser(c *gin.Context) {
	u := user{Name: opaqueid.Signer(c)}
	err := a.db.QueryRowContext(c.Request.Context(), `SELECT id FROM users WHERE name = ?`, u.Name).Scan(&u.ID)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		refuse(c, http.StatusForbidden, "unknown_user", "The signer is not a user. Sign as alice or bob, as in `opaqueid curl --client alice`.")
	case err != nil:
		fail(c, err)
	default:
		c.Set("user", u)
	}
}

func currentUser(c *gin.Context) user { return c.MustGet("user").(user) }

func (a *app) getMe(c *gin.Context) {
	c.JSON(http.StatusOK, gin.H{"user": currentUser(c)})
}
