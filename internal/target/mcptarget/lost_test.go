package mcptarget

import (
	"strings"
	"testing"
)

func TestErrorsThatTellOfALostAnswer(t *testing.T) {
	for _, text := range []string{
		"MCP error -32001: Request timed out",
		"timeout",
		"Error: timeout of 30000ms exceeded",
		"### Error\nTimeoutError: page.goto: Timeout 60000ms exceeded.",
		"The operation was aborted due to timeout",
		`failed to create issue: Post "https://api.github.com/repos/a/b/issues": context deadline exceeded`,
		`Post "https://api.example.com/v1/refunds": EOF`,
		"read tcp 10.0.0.2:51234->10.0.0.9:443: i/o timeout",
		"read tcp 10.0.0.2:51234->10.0.0.9:443: read: connection reset by peer",
		"rpc error: code = DeadlineExceeded desc = stream terminated",
		"HTTPSConnectionPool(host='jira.example.com', port=443): Read timed out. (read timeout=75)",
		"('Connection aborted.', RemoteDisconnected('Remote end closed connection without response'))",
		"Error executing tool send: httpx.ReadTimeout",
		"Server disconnected without sending a response.",
		"java.net.SocketTimeoutException",
		"Error: read ECONNRESET",
		"socket hang up",
		"TypeError: fetch failed",
		"Connection terminated unexpectedly",
		"server closed the connection unexpectedly",
		"Lost connection to MySQL server during query",
		"MCP error -32000: Connection closed",
		"Request failed with status code 502",
		"GitHub API error (503)",
		"504 Server Error: Gateway Time-out for url: https://jira.example.com/rest/api/2/issue",
		"<html><head><title>502 Bad Gateway</title></head></html>",
		"HTTP 504",
		"upstream connect error or disconnect/reset before headers",
		`{"success": false, "error": "Query read timeout", "code": "EXECUTION_ERROR"}`,
		`Notion said: {"object":"error","status":504}`,
		`{"code":"ECONNRESET"}`,
		"{'error': 'the request timed out'}",
		"Couldn't save: the request timed out and we don't know why",
		"Traceback:\n" + strings.Repeat("  File \"a.py\", line 1\n", 500) + "TimeoutError",
	} {
		if !readsLikeLostAnswer(text) {
			t.Errorf("%.200q is taken for an ordinary error", text)
		}
	}
}

func TestErrorsThatOnlyMentionSuchWords(t *testing.T) {
	for _, text := range []string{
		`column "timeout" does not exist`,
		`{"success": false, "error": "column \"timeout\" of relation \"jobs\" is of type integer", "code": "EXECUTION_ERROR"}`,
		"SQLITE_ERROR: no such column: timeout",
		"table jobs has no column named timeout",
		"NOT NULL constraint failed: jobs.timeout",
		`invalid input syntax for type integer: "timed out"`,
		"duplicate key value violates unique constraint \"t\"\nDETAIL: Key (title)=(Request timed out) already exists.",
		"ENOENT: no such file or directory, open '/tmp/timeout.txt'",
		"ENOENT /tmp/timeout.txt",
		"Access denied - path outside allowed directories: /var/timed-out/502 not in /srv/docs",
		"Could not find exact match for edit:\nthrow new Error('connection reset')\n// the request timed out",
		"Entity with name Gateway Timeout not found",
		"row 504 has a bad date",
		"Issue #502 is locked",
		"Order 503 was already refunded",
		"error on line 504",
		"connect ECONNREFUSED 127.0.0.1:5432",
		"dial tcp 127.0.0.1:5432: connect: connection refused",
		"fetch failed: getaddrinfo ENOTFOUND api.example.com",
		"invalid value for timeout",
		"Unknown option: timeout",
		"Missing required parameter: timeout",
		"The request timeout must be positive",
		`MCP error -32602: Input validation error: [{"path": ["timeout"], "message": "Expected number"}]`,
		"Unknown column 'read timeout' in 'field list'",
		"SyntaxError: unexpected EOF while parsing",
		"ReferenceError: setTimeout is not defined",
		"Request failed with status code 422",
		"Request failed with status code 500",
		"Ref e504 not found in the current page snapshot",
	} {
		if readsLikeLostAnswer(text) {
			t.Errorf("%q is taken for a lost answer", text)
		}
	}
}
