package msg

// The states' names, for use inside other messages. Events store them, so like those of events.go they are never reworded.
var states = map[string]Message{
	"pending":   define("state_pending", "pending"),
	"queued":    define("state_queued", "queued"),
	"executing": define("state_executing", "executing"),
	"unknown":   define("state_unknown", "unknown"),
	"succeeded": define("state_succeeded", "succeeded"),
	"errored":   define("state_errored", "errored"),
	"failed":    define("state_failed", "failed"),
	"rejected":  define("state_rejected", "rejected"),
	"denied":    define("state_denied", "denied"),
	"expired":   define("state_expired", "expired"),
	"cancelled": define("state_cancelled", "cancelled"),
	"abandoned": define("state_abandoned", "abandoned"),
}

// State names a state. One that only a newer release knows keeps its stored name.
func State(name string) Message {
	if known, ok := states[name]; ok {
		return known
	}
	return Verbatim(name)
}
