package msg

// These are stored with events, like those of events.go, and so are never reworded.
var (
	TokensForgotten = define1[int]("tokens_forgotten", "The stored OAuth tokens were deleted: %d in all.")
)
