package main

import (
	"embed"
	"io/fs"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/opaqueid/opaqueid/client"
)

//go:embed page
var embedded embed.FS

// servePage serves the page, and the signing client that it imports. Neither has a build step.
func servePage(router *gin.Engine) {
	page, _ := fs.Sub(embedded, "page") // fails only on a malformed name
	router.GET("/", func(c *gin.Context) {
		c.Header("Content-Security-Policy", "default-src 'self'; frame-ancestors 'self'")
		c.FileFromFS("/", http.FS(page))
	})
	router.StaticFS("/page", http.FS(page))
	router.StaticFS("/client", http.FS(client.FS()))
}
