// Package shop is the demo's database target: a table of products, a page that shows
// it, and a relay in front of it that can lose the answer to a COMMIT.
package shop

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"sync/atomic"

	"github.com/jmoiron/sqlx"
	_ "github.com/lib/pq" // the "postgres" driver

	"github.com/countersign/countersign/internal/testing/pgrelay"
)

const schema = `
	CREATE TABLE products (id serial PRIMARY KEY, name text NOT NULL, category text NOT NULL, price numeric(10,2) NOT NULL CHECK (price > 0));
	INSERT INTO products (name, category, price) VALUES
		('Assam', 'tea', 4.00), ('Sencha', 'tea', 5.50), ('Rooibos', 'tea', 3.20), ('Mug', 'cups', 9.00), ('Tea bowl', 'cups', 14.00)`

// Shop is the running stand-in.
type Shop struct {
	// URL is the connection string that leads through the relay.
	URL string

	consoleURL string
	db         *sqlx.DB
	relay      *pgrelay.Relay
	loseNext   atomic.Bool
}

// Start creates the shop's role and database. adminURL leads to the server over TCP, as a superuser.
func Start(ctx context.Context, adminURL, consoleURL string) (*Shop, error) {
	address, err := createDatabase(ctx, adminURL)
	if err != nil {
		return nil, err
	}
	s := &Shop{consoleURL: consoleURL}
	if s.db, err = sqlx.Open("postgres", address.String()); err != nil {
		return nil, err
	}
	if _, err = s.db.ExecContext(ctx, schema); err == nil {
		s.relay, err = pgrelay.Start(address.Host, s.decide)
	}
	if err != nil {
		return nil, errors.Join(err, s.db.Close())
	}
	address.Host = s.relay.Addr()
	s.URL = address.String()
	return s, nil
}

func createDatabase(ctx context.Context, adminURL string) (*url.URL, error) {
	address, err := url.Parse(adminURL)
	if err != nil {
		return nil, err
	}
	admin, err := sqlx.Open("postgres", adminURL)
	if err != nil {
		return nil, err
	}
	password := rand.Text()
	if _, err = admin.ExecContext(ctx, fmt.Sprintf(`CREATE ROLE shop LOGIN PASSWORD '%s'`, password)); err == nil {
		_, err = admin.ExecContext(ctx, `CREATE DATABASE shop OWNER shop`)
	}
	address.User, address.Path = url.UserPassword("shop", password), "/shop"
	return address, errors.Join(err, admin.Close())
}

// Close stops the relay.
func (s *Shop) Close() error { return errors.Join(s.relay.Close(), s.db.Close()) }

func (s *Shop) decide(statement pgrelay.Statement) pgrelay.Fault {
	if statement.SQL == "COMMIT" && statement.Follows("UPDATE products") && s.loseNext.Swap(false) {
		return pgrelay.CutAfter
	}
	return pgrelay.None
}
