package ops_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

const pageSize = 2

// view is how the target behaves during one lookup, or one read of the object.
type view string

const (
	plain     view = "plainly"
	broken    view = "the target fails"
	slowly    view = "the first page is slow"
	growing   view = "an item arrives after the first page"
	shrinking view = "others' items leave once they have been read"
	churning  view = "a page of items arrives before each first page, and leaves after it"
	cached    view = "through a cache that honours no-cache"
	stuck     view = "through a cache that ignores no-cache"
)

// byOthers is the Ref of the items that we did not write. Only those ever leave a list.
const byOthers = "someone else"

type item struct {
	ID      int    `json:"id"`
	Ref     string `json:"ref"`
	showsAt time.Time
}

type reply struct {
	status  int
	headers map[string]string
	body    string
	madeAt  time.Time
}

// reading is what the target noticed during one lookup.
type reading struct {
	view view
	// account is empty if nothing was read.
	account                             string
	paged, shifted, replayed, fencedOut bool
	// skipped has the markers that a shift moved onto a page that had been read already.
	skipped map[string]bool
}

func (m *modelTarget) beginReading(v view) {
	m.with(func() { m.reading = reading{view: v, skipped: map[string]bool{}} })
}

func (m *modelTarget) endReading() (r reading) {
	m.with(func() { r, m.reading = m.reading, reading{} })
	return r
}

func (m *modelTarget) store(account, ref string, showsAt time.Time) {
	m.lastID++
	a := m.accounts[account]
	a.items = slices.Insert(a.items, 0, item{ID: m.lastID, Ref: ref, showsAt: showsAt})
}

func (m *modelTarget) storeOthers(account string, n int) {
	for range n {
		m.store(account, byOthers, m.now)
	}
}

func (m *modelTarget) othersWrite(account string, n int) {
	m.with(func() { m.storeOthers(account, n) })
}

// read answers a GET. The cache keeps the first answer to each request for ever.
func (m *modelTarget) read(r *http.Request) reply {
	name, v := r.Header.Get("X-Account"), m.reading.view
	m.reading.account = name
	if v == broken {
		return reply{status: http.StatusInternalServerError}
	}
	request := name + " " + r.URL.String()
	old, isKept := m.cache[request]
	if isKept && (v == stuck || v == cached && !strings.Contains(r.Header.Get("Cache-Control"), "no-cache")) {
		m.reading.replayed = true
		old.headers = maps.Clone(old.headers)
		old.headers["Age"] = strconv.Itoa(int(m.now.Sub(old.madeAt).Seconds()))
		return old
	}
	fresh := reply{status: http.StatusOK, headers: map[string]string{}, madeAt: m.now}
	if key, isJob := strings.CutPrefix(r.URL.Path, "/jobs/"); isJob {
		fresh.body = m.readJob(name, key)
	} else if marker, isTitle := strings.CutPrefix(r.URL.Path, "/titles/"); isTitle {
		fresh.status, fresh.body = m.readTitle(name, marker)
	} else if r.URL.Path == "/object" {
		o := m.accounts[name].object
		fresh.headers["ETag"], fresh.body = o.etag(), fmt.Sprintf(`{"draft":%t}`, o.draft)
	} else {
		offset, _ := strconv.Atoi(r.URL.Query().Get("offset")) // The first page has none.
		m.list(name, offset, &fresh)
	}
	if !isKept {
		m.cache[request] = fresh
	}
	return fresh
}

// list fills in one page, and then shifts the list as the view says.
func (m *modelTarget) list(name string, offset int, answer *reply) {
	a, v := m.accounts[name], m.reading.view
	if v == churning && offset == 0 {
		m.storeOthers(name, pageSize)
	}
	listed := slices.DeleteFunc(append([]item{}, a.items...), func(it item) bool { return it.showsAt.After(m.now) })
	listed = listed[min(offset, len(listed)):]
	end := min(pageSize, len(listed))
	shown, rest := listed[:end], listed[end:]
	body, _ := json.Marshal(shown) // It cannot fail.
	answer.body = string(body)
	if len(rest) == 0 {
		return
	}
	answer.headers["Link"] = fmt.Sprintf(`</items?offset=%d>; rel="next"`, offset+pageSize)
	m.reading.paged = true

	had := len(a.items)
	switch {
	case v == growing && offset == 0:
		m.storeOthers(name, 1)
	case v == shrinking, v == churning && offset == 0:
		a.items = slices.DeleteFunc(a.items, func(it item) bool { return it.Ref == byOthers && slices.Contains(shown, it) })
		for _, it := range rest[:min(had-len(a.items), len(rest))] {
			m.reading.skipped[it.Ref] = true
		}
	}
	m.reading.shifted = m.reading.shifted || len(a.items) != had
}
