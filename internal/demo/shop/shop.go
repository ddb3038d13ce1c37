// Package shop is the demo's database target: a table of teas, a page that shows
// it, and a relay in front of it that can lose the answer to a COMMIT.
package shop

import (
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync/atomic"

	"github.com/jmoiron/sqlx"
	_ "github.com/lib/pq" // the "postgres" driver

	"github.com/countersign/countersign/internal/demo/site"
	"github.com/countersign/countersign/internal/testing/pgrelay"
)

const schema = `
	CREATE TABLE teas (id serial PRIMARY KEY, name text NOT NULL, price numeric(10,2) NOT NULL CHECK (price > 0));
	INSERT INTO teas (name, price) VALUES ('Assam', 4.00), ('Sencha', 5.50), ('Jasmine', 4.80)`

type Shop struct {
	// URL is the connection string that leads through the relay.
	URL string

	consoleURL string
	language   *site.Language
	db         *sqlx.DB
	relay      *pgrelay.Relay
	loseNext   atomic.Bool
}

// Start creates the shop's role and database. adminURL leads to the server over TCP, as a superuser.
func Start(ctx context.Context, adminURL, consoleURL string, language *site.Language) (*Shop, error) {
	address, err := createDatabase(ctx, adminURL)
	if err != nil {
		return nil, err
	}
	s := &Shop{consoleURL: consoleURL, language: language}
	s.db, err = sqlx.Open("postgres", address.String())
	if err != nil {
		return nil, err
	}
	_, err = s.db.ExecContext(ctx, schema)
	if err == nil {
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
	_, err = admin.ExecContext(ctx, fmt.Sprintf(`CREATE ROLE shop LOGIN PASSWORD '%s'`, password))
	if err == nil {
		_, err = admin.ExecContext(ctx, `CREATE DATABASE shop OWNER shop`)
	}
	address.User, address.Path = url.UserPassword("shop", password), "/shop"
	return address, errors.Join(err, admin.Close())
}

// Translate puts the names of the teas into the language.
func (s *Shop) Translate(ctx context.Context) error {
	var names []string
	err := s.db.SelectContext(ctx, &names, `SELECT name FROM teas`)
	for _, name := range names {
		_, failed := s.db.ExecContext(ctx, `UPDATE teas SET name = $2 WHERE name = $1`, name, s.language.T(name))
		err = errors.Join(err, failed)
	}
	return err
}

func (s *Shop) Close() error { return errors.Join(s.relay.Close(), s.db.Close()) }

func (s *Shop) decide(statement pgrelay.Statement) pgrelay.Fault {
	if statement.SQL == "COMMIT" && statement.Follows("UPDATE teas") && s.loseNext.Swap(false) {
		return pgrelay.CutAfter
	}
	return pgrelay.None
}

//go:embed page.html
var page string

func (s *Shop) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", s.showPage)
	mux.HandleFunc("POST /switch", s.flipSwitch)
	mux.HandleFunc("POST /add", s.addTea)
	return mux
}

func (s *Shop) showPage(w http.ResponseWriter, r *http.Request) {
	var rows []struct{ ID, Name, Price string }
	err := s.db.SelectContext(r.Context(), &rows, `SELECT id, name, price FROM teas ORDER BY id`)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	s.language.Render(w, page, map[string]any{"ConsoleURL": s.consoleURL, "LoseNext": s.loseNext.Load(), "Teas": rows})
}

func (s *Shop) flipSwitch(w http.ResponseWriter, r *http.Request) {
	s.loseNext.Store(r.PostFormValue("lose") == "true")
	http.Redirect(w, r, "/", http.StatusSeeOther)
}

// addTea is another writer, which Countersign knows nothing of.
func (s *Shop) addTea(w http.ResponseWriter, r *http.Request) {
	const insert = `INSERT INTO teas (name, price) VALUES ($1, 48.00)`
	if _, err := s.db.ExecContext(r.Context(), insert, s.language.T("Rare oolong")); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	http.Redirect(w, r, "/", http.StatusSeeOther)
}
