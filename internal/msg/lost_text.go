package msg

// RequestCopiesLostText refuses a request that would write back what a target could not read as text.
var RequestCopiesLostText = define("request_copies_lost_text",
	"The request would copy text of the object in which U+FFFD stands for bytes that are not UTF-8, and so would corrupt it. Mend that text at the target first.")
