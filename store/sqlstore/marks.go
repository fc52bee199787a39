// Package sqlstore keeps the marks of package idgen in a table of PostgreSQL, MySQL, MariaDB or SQLite.
// It works through database/sql, and imports no driver.
package sqlstore

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"

	"github.com/opaqueid/opaqueid/store"
)

var validTable = regexp.MustCompile(`^([A-Za-z_]\w{0,62}\.)?[A-Za-z_]\w{0,62}$`)

// MarksConfig configures [Marks]. Dialect is required.
type MarksConfig struct {
	// Dialect is the kind of database.
	Dialect Dialect
	// Table is the table's name, with a schema before it if need be. The default is "opaqueid_marks".
	Table string
	// AssumeDurable skips the check of the database's settings, for a service that hides or ignores them
	// and promises by other means to keep every commit. MySQL's autocommit is checked even so.
	AssumeDurable bool
}

// Marks is a [store.Marks] in a table. Each write commits by itself, outside the application's transactions.
type Marks struct {
	db                   *sql.DB
	dialect              dialect
	insert, update, read string
}

// NewMarks checks that the database keeps what it commits, and creates the table if it is missing.
//
// db stays the caller's to close. Give the store a small pool of its own: in a pool that is full of
// transactions waiting for IDs, it would never get a connection.
func NewMarks(ctx context.Context, db *sql.DB, c MarksConfig) (*Marks, error) {
	table := cmp.Or(c.Table, "opaqueid_marks")
	d, err := c.Dialect.details()
	if db == nil {
		err = errors.Join(err, errors.New("sqlstore: the database is nil"))
	}
	if !validTable.MatchString(table) {
		err = errors.Join(err, fmt.Errorf("sqlstore: Table %.140q must be a name of letters, digits and _, or schema.name", table))
	}
	if err != nil {
		return nil, err
	}
	m := &Marks{
		db: db, dialect: d,
		insert: fmt.Sprintf(d.insert, table), update: fmt.Sprintf(d.update, table), read: fmt.Sprintf(d.read, table),
	}
	err = m.withConn(ctx, func(conn *sql.Conn) error {
		if err := d.check(ctx, conn, c.AssumeDurable); err != nil {
			return err
		}
		return m.ensureTable(ctx, conn, table)
	})
	if err != nil {
		return nil, fmt.Errorf("sqlstore: cannot keep marks in %s: %w", table, err)
	}
	return m, nil
}

func (m *Marks) ensureTable(ctx context.Context, conn *sql.Conn, table string) error {
	probe := func() error {
		_, err := m.mark(ctx, conn, "")
		return err
	}
	if probe() == nil {
		return nil // so the user needs no right to create tables
	}
	_, createErr := conn.ExecContext(ctx, fmt.Sprintf(m.dialect.create, table))
	if err := probe(); err != nil { // losing a race to create the table is no failure
		return cmp.Or(createErr, err)
	}
	return nil
}

// Advance implements [store.Marks].
func (m *Marks) Advance(ctx context.Context, key string, old, next int64) (cur int64, ok bool, err error) {
	if err := store.CheckAdvance(key, old, next); err != nil {
		return 0, false, err
	}
	err = m.withConn(ctx, func(conn *sql.Conn) (err error) {
		if next != old {
			if ok, err = m.write(ctx, conn, key, old, next); ok || err != nil {
				cur = next
				return err
			}
		}
		cur, err = m.mark(ctx, conn, key)
		ok = next == old && cur == old
		return err
	})
	if err != nil {
		return 0, false, fmt.Errorf("sqlstore: %s: %w", key, err)
	}
	return cur, ok, nil
}

func (m *Marks) write(ctx context.Context, conn *sql.Conn, key string, old, next int64) (written bool, err error) {
	var result sql.Result
	if old == 0 {
		result, err = conn.ExecContext(ctx, m.insert, key, next)
	} else {
		result, err = conn.ExecContext(ctx, m.update, next, key, old)
	}
	if err != nil {
		return false, err
	}
	rows, err := result.RowsAffected()
	return rows == 1, err
}

func (m *Marks) mark(ctx context.Context, conn *sql.Conn, key string) (mark int64, err error) {
	switch err := conn.QueryRowContext(ctx, m.read, key).Scan(&mark); {
	case errors.Is(err, sql.ErrNoRows):
		return 0, nil
	case err != nil:
		return 0, err
	case mark <= 0:
		return 0, fmt.Errorf("%w: it is not positive", store.ErrCorruptMark)
	}
	return mark, nil
}

// withConn lends work a connection on which the dialect's pragmas are raised, and puts them back afterwards.
func (m *Marks) withConn(ctx context.Context, work func(*sql.Conn) error) error {
	conn, err := m.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	for _, p := range m.dialect.pragmas {
		restore, err := p.raise(ctx, conn)
		if err != nil {
			return err
		}
		defer restore()
	}
	return work(conn)
}
