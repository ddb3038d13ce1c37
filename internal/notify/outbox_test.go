package notify

import (
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/testing/pgtest"
	"github.com/countersign/countersign/internal/testing/pgtest/migrated"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func channelOf(t *testing.T, entry string) catalog.Channel {
	t.Helper()
	cat, err := catalog.Parse("test", []byte("notify: [{"+entry+"}]"))
	must(t, err)
	return cat.Channels[0]
}

// rig is an outbox with one webhook, whose receiver counts what it gets.
type rig struct {
	Outbox
	channel  catalog.Channel
	received atomic.Int64
}

func newRig(t *testing.T) *rig {
	t.Helper()
	r := &rig{Outbox: Outbox{DB: migrated.Open(t), Log: slog.New(slog.DiscardHandler)}}
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { r.received.Add(1) }))
	t.Cleanup(receiver.Close)
	r.channel = channelOf(t, fmt.Sprintf("webhook: %q, secret: %s", receiver.URL, strings.Repeat("A", 44)))
	return r
}

// add stores count due rows, whose operations do not exist.
func (r *rig) add(t *testing.T, count int, notice string, tries int, reached string) {
	t.Helper()
	err := r.DB.Exec(t.Context(), `
		INSERT INTO outbox (id, operation, channel, notice, created_at, due_at, tries, reached)
		SELECT gen_random_uuid(), gen_random_uuid(), $1, $2::json, now() - interval '1 minute', now(), $3, $4::text[] FROM generate_series(1, $5::int)`,
		r.channel.ID, notice, tries, reached, count)
	must(t, err)
}

func (r *rig) want(t *testing.T, received, left int64) {
	t.Helper()
	var rows int64
	must(t, r.DB.Get(t.Context(), &rows, `SELECT count(*) FROM outbox`))
	if r.received.Load() != received || rows != left {
		t.Errorf("%d were received and %d are left, want %d and %d", r.received.Load(), rows, received, left)
	}
}

func noticeOfSize(size int) string {
	return `{"event": "final", "user": "` + strings.Repeat("x", size) + `"}`
}

func TestBadRowsAreSetAsideAndTheOthersAreDelivered(t *testing.T) {
	r := newRig(t)
	for _, bad := range []string{`[]`, `null`, `{"event": "final", "at": 5}`, `{"event": "new"}`, noticeOfSize(maxNoticeBytes)} {
		r.add(t, 1, bad, 0, "{}")
	}
	r.add(t, 1, noticeOfSize(1), 1<<31-1, "{{a,NULL},{b,c}}")
	r.add(t, 2, noticeOfSize(1), 0, "{}")
	r.deliverDue(t.Context(), r.channel)
	r.want(t, 3, 5)
}

func TestAPanicLeavesTheRowForAnotherTry(t *testing.T) {
	r := newRig(t)
	r.add(t, 2, noticeOfSize(1), 0, "{}")
	r.channel.Signers[0] = nil
	r.deliverDue(t.Context(), r.channel)
	r.want(t, 0, 2)
}

func TestABatchIsBoundedInBytesAndTheRestFollow(t *testing.T) {
	const rows, size = 50, 100 << 10
	r := newRig(t)
	r.add(t, rows, noticeOfSize(size), 0, "{}")
	first, second := r.claim(t.Context(), r.channel, digestBatching), r.claim(t.Context(), r.channel, digestBatching)
	if len(first) != maxBatchBytes/size || len(first)+len(second) != rows {
		t.Errorf("the batches have %d and %d rows", len(first), len(second))
	}
}

func TestBackoffDoublesWithJitterWithinItsBounds(t *testing.T) {
	for _, c := range []struct {
		tries            int
		retryAfter, want time.Duration
	}{{-5, 0, time.Second}, {1, -time.Hour, time.Second}, {4, 0, 8 * time.Second}, {1, time.Minute, time.Minute}, {1, time.Hour, maxBackoff}, {999, 0, maxBackoff}} {
		seen := map[time.Duration]bool{}
		for range 50 {
			got := backoff(c.tries, c.retryAfter)
			if seen[got] = true; got > c.want || got < max(c.want/2, min(c.retryAfter, maxBackoff)) {
				t.Errorf("%+v: got %v", c, got)
			}
		}
		if c.retryAfter <= 0 && len(seen) < 25 {
			t.Errorf("%+v: 50 tries gave only %d different waits", c, len(seen))
		}
	}
}

func TestAMailServersEndlessReplyIsCutOff(t *testing.T) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	go func() {
		if conn, err := listener.Accept(); err == nil {
			_, _ = io.WriteString(conn, strings.Repeat("220-hello\r\n", maxSMTPBytes/5))
			_ = conn.Close()
		}
	}()
	channel := channelOf(t, fmt.Sprintf("email: {smtp: %q, from: a@example.com, to: b@example.com}", listener.Addr()))
	if err := sendOneMail(t.Context(), channel, message{}, "b@example.com"); err == nil || !strings.Contains(err.Error(), "more than 1 MiB") {
		t.Errorf("err = %.200v", err)
	}
}
