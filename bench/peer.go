package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
)

// Every engine may have this many requests out at once, over this many database connections.
const (
	workers     = 100
	connections = 16
)

// peer is an engine that a program embeds. Its front has no sign-in, policy or event log.
type peer interface {
	submit(ctx context.Context, id string, params json.RawMessage) (handle string, err error)
	approve(ctx context.Context, handle string) error
}

var peers = map[string]struct {
	start    func(ctx context.Context, pool *pgxpool.Pool, sink string) (peer, error)
	recorded string
}{
	"river": {startRiver, `SELECT count(*) FROM river_job WHERE state = 'completed'`},
	"dbos":  {startDBOS, `SELECT count(*) FROM dbos.workflow_status WHERE status = 'SUCCESS'`},
}

func (r *rig) start(ctx context.Context, name string) (*engine, error) {
	if binary := r.buildOf(name); binary != "" {
		g, err := startBuild(ctx, r, binary)
		if err != nil {
			return nil, err
		}
		return g.engine, nil
	}
	if peers[name].start == nil {
		return nil, fmt.Errorf("there is no engine %q", name)
	}
	e, databaseURL, err := r.newEngine(ctx)
	if err != nil {
		return nil, err
	}
	e.recorded = peers[name].recorded
	e.submit = func(ctx context.Context, id string) (func() error, error) {
		handle, err := call(ctx, http.MethodPost, e.url+"/submit", intent(id), nil)
		return func() error {
			_, err := call(ctx, http.MethodPost, e.url+"/approve/"+string(handle), "", nil)
			return err
		}, err
	}
	if err := e.launch(ctx, r.dir, r.self, "peer", name, e.address(), databaseURL, r.sink.URL); err != nil {
		e.stop()
		return nil, err
	}
	return e, nil
}

// servePeer is the main function of a peer's process.
func servePeer(name, address, databaseURL, sink string) error {
	defer runtime.KeepAlive(make([]byte, 32<<20)) // The same heap ballast as Countersign has.
	ctx := context.Background()
	pool, err := pgxpool.New(ctx, fmt.Sprintf("%s&pool_max_conns=%d", databaseURL, connections))
	if err != nil {
		return err
	}
	p, err := peers[name].start(ctx, pool, sink)
	if err != nil {
		return err
	}
	answer := func(w http.ResponseWriter, text string, err error) {
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
		fmt.Fprint(w, text)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /readyz", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("POST /submit", func(w http.ResponseWriter, r *http.Request) {
		var in struct {
			ID     string          `json:"operation_id"`
			Params json.RawMessage `json:"params"`
		}
		handle, err := "", json.NewDecoder(r.Body).Decode(&in)
		if err == nil {
			handle, err = p.submit(r.Context(), in.ID, in.Params)
		}
		answer(w, handle, err)
	})
	mux.HandleFunc("POST /approve/{handle}", func(w http.ResponseWriter, r *http.Request) {
		answer(w, "", p.approve(r.Context(), r.PathValue("handle")))
	})
	return (&http.Server{Addr: address, Handler: mux, ReadHeaderTimeout: 5 * time.Second}).ListenAndServe()
}

var sinkClient = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: workers}}

func postToSink(ctx context.Context, sink string, params json.RawMessage) (json.RawMessage, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, sink+"/tickets", bytes.NewReader(params))
	if err != nil {
		return nil, err
	}
	response, err := sinkClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}
