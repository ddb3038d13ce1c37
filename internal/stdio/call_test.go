package stdio

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/internal/mcpwire"
)

const (
	codex        = "codex-mcp-client"
	withProgress = `,"progressToken":"p"`
)

func TestHowACallEnds(t *testing.T) {
	const perhaps, notAccepted = "may have been accepted", "was not accepted"
	const second = time.Second
	lost, answer := silent(0), plain(http.StatusOK, done)
	for name, c := range map[string]struct {
		client  string
		replies []reply
		want    string
		posts   int
		// after is when the client has its answer, in whole seconds of the fake clock.
		after time.Duration
	}{
		"a long hold": {codex, []reply{stream(290, keepAlive(280*second), event(done))}, "Done.", 1, 280 * second},
		"a slow start": {
			"unknown", []reply{func(w io.Writer) { time.Sleep(time.Minute); answer(w) }}, "Done.", 1, time.Minute,
		},
		"a gateway that stops":         {codex, []reply{stream(290), plain(503, ""), answer}, "Done.", 3, 0},
		"a gateway that starts":        {codex, []reply{nil, nil, answer}, "Done.", 1, 0},
		"a stream that goes silent":    {codex, []reply{stream(290, silent(time.Hour)), answer}, "Done.", 2, maxSilence},
		"a response that is cut off":   {codex, []reply{stream(290, event(done[:30])), answer}, "Done.", 2, 0},
		"down all along":               {codex, nil, notAccepted, 0, restartTime},
		"down, for an unknown client":  {"unknown", nil, notAccepted, 0, mcpwire.DefaultWait},
		"down after a lost answer":     {codex, []reply{lost}, perhaps, 1, 290 * second},
		"down, with a configured wait": {"unknown", []reply{stream(120)}, perhaps, 1, 120 * second},
		"frozen after a lost answer":   {codex, []reply{stream(20), silent(time.Hour)}, perhaps, 2, 20*second + lateReply},
		"refused":                      {codex, []reply{plain(401, ""), answer}, notAccepted, 1, 0},
		"refused after a lost answer":  {codex, []reply{lost, plain(401, ""), answer}, perhaps, 2, 0},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, c.replies, func(t *testing.T, r *rig) {
				began := time.Now()
				r.call(c.client, "")
				r.read(c.want)
				after := time.Since(began).Truncate(time.Second)
				posts := len(r.headers(mcpwire.CallHeader))
				if after != c.after || posts != c.posts {
					t.Errorf("it ended after %v and %d posts, want %v and %d", after, posts, c.after, c.posts)
				}
			})
		})
	}
}

func TestARepostHasItsCallsNameAndSaysHowLongItHasWaited(t *testing.T) {
	replies := []reply{stream(290, keepAlive(20*time.Second)), plain(200, done), plain(200, done)}
	withRig(t, replies, func(t *testing.T, r *rig) {
		for range 2 {
			r.call(codex, "")
			r.read("Done.")
		}
		if names := r.headers(mcpwire.CallHeader); names[0] == "" || names[1] != names[0] || names[2] == names[0] {
			t.Errorf("the posts are named %q", names)
		}
		if waited := r.headers(mcpwire.WaitedHeader); !slices.Equal(waited, []string{"", "20", ""}) {
			t.Errorf("the posts have waited %q", waited)
		}
	})
}

func TestProgressOnlyIncreases(t *testing.T) {
	replies := []reply{
		stream(290, progress(0), progress(2)),
		stream(290, progress(1), progress(2), progress(3), event(done)),
	}
	withRig(t, replies, func(_ *testing.T, r *rig) {
		r.call(codex, withProgress)
		for _, want := range []string{`"progress":0`, `"progress":2`, `"progress":3`, "Done."} {
			r.read(want)
		}
	})
}

func TestProgressGoesOnWhileTheGatewayIsDown(t *testing.T) {
	withRig(t, []reply{stream(29, progress(0))}, func(_ *testing.T, r *rig) {
		r.call("opencode", withProgress)
		r.read(`"progress":0`)
		r.read(`cannot be reached. Trying again.","progress":1`)
		r.read(`cannot be reached. Trying again.","progress":2`)
		r.read("may have been accepted")
	})
}

func TestACancelledCallIsNotPostedAgain(t *testing.T) {
	withRig(t, []reply{stream(290, progress(0), keepAlive(time.Minute)), plain(200, done)}, func(t *testing.T, r *rig) {
		r.call(codex, withProgress)
		r.read(`"progress":0`)
		r.send(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`)
		time.Sleep(mcpwire.MaxWait)
		r.send(`{"jsonrpc":"2.0","id":2,"method":"ping"}`)
		r.read(`"id":2`)
		if posts := r.headers(mcpwire.CallHeader); len(posts) != 1 {
			t.Errorf("it was posted %d times", len(posts))
		}
	})
}

func TestALargeResponseComesWhole(t *testing.T) {
	large := strings.Replace(done, "Done.", strings.Repeat("x", 2<<20), 1)
	withRig(t, []reply{stream(290, event(large))}, func(_ *testing.T, r *rig) {
		r.call(codex, "")
		r.read(large)
	})
}

func TestAResponseOverTheLimitIsNotAskedForAgain(t *testing.T) {
	tooLarge := stream(290, event(strings.Repeat("x", maxMessage+1<<20)))
	withRig(t, []reply{tooLarge, plain(200, done)}, func(_ *testing.T, r *rig) {
		r.call(codex, "")
		r.read("over the limit of 64 MiB")
	})
}
