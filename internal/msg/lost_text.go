package msg

// Refusals to write back a stand-in in place of the real text.
var (
	RequestCopiesLostText = define("request_copies_lost_text",
		"The request would copy text of the object in which U+FFFD stands for bytes that are not UTF-8, and so would corrupt it. Mend that text at the target first.")
	UndoCopiesLostText = define("undo_copies_lost_text",
		"It cannot be undone, because the text to write back has bytes that are not UTF-8, which were lost when it was read.")
	UndoCopiesSecret = define("undo_copies_secret",
		"It cannot be undone, because that would write back a value that was redacted as one of the target's credentials.")
)
