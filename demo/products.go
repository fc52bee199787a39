package main

import (
	"context"
	"net/http"
	"strconv"

	"github.com/gin-gonic/gin"
)

type product struct {
	ID         int64  `json:"id"`
	Name       string `json:"name"`
	PriceCents int64  `json:"price_cents"`
}

const selectProducts = `SELECT id, name, price_cents FROM products `

func (p *product) columns() []any { return []any{&p.ID, &p.Name, &p.PriceCents} }

func (a *app) findProduct(ctx context.Context, id int64) (p product, err error) {
	err = a.db.QueryRowContext(ctx, selectProducts+`WHERE id = ?`, id).Scan(p.columns()...)
	return p, err
}

func (a *app) listProducts(c *gin.Context) {
	products, err := queryAll(c.Request.Context(), a.db, (*product).columns, selectProducts+`ORDER BY id`)
	if err != nil {
		fail(c, err)
		return
	}
	c.JSON(http.StatusOK, gin.H{"products": products})
}

func (a *app) getProduct(c *gin.Context) {
	id, err := strconv.ParseInt(c.Param("id"), 10, 64)
	if err != nil {
		notFound(c)
		return
	}
	p, err := a.findProduct(c.Request.Context(), id)
	if err != nil {
		fail(c, err)
		return
	}
	c.JSON(http.StatusOK, p)
}
