package msg

// A value in a form.
var (
	CannotBeEmpty    = define("cannot_be_empty", "This cannot be empty.")
	TooShort         = define2[int, int]("too_short", "Use at least %d characters; this has %d.")
	TooLong          = define2[int, int]("too_long", "Use at most %d characters; this has %d.")
	TooSmall         = define1[string]("too_small", "This must be at least %s.")
	TooBig           = define1[string]("too_big", "This must be at most %s.")
	NotAbove         = define1[string]("not_above", "This must be more than %s.")
	NotBelow         = define1[string]("not_below", "This must be less than %s.")
	NotMultiple      = define1[string]("not_multiple", "This must be a multiple of %s.")
	TooFewItems      = define2[int, int]("too_few_items", "Give at least %d items; this has %d.")
	TooManyItems     = define2[int, int]("too_many_items", "Give at most %d items; this has %d.")
	ItemsRepeat      = define("items_repeat", "No item may come twice.")
	NotOneOf         = define1[string]("not_one_of", "This must be one of: %s.")
	WrongType        = define1[string]("wrong_type", "This must be of the type %s.")
	WrongFormat      = define1[string]("wrong_format", "This must have the format %s.")
	WrongPattern     = define1[string]("wrong_pattern", "This must match the pattern %s.")
	NotAllowedHere   = define("not_allowed_here", "This is not allowed here.")
	DoesNotFitSchema = define1[string]("does_not_fit_schema", "This does not fit the tool's schema (%s).")
	NotANumber       = define("not_a_number", "Write a plain number such as 1250 or 12.5, with no unit, comma or leading zero.")
	NotABoolean      = define("not_a_boolean", "Write true or false.")
	NotJSON          = define1[int]("not_json", "This is not valid JSON: look at line %d. Text needs double quotes, and no name may come twice.")
	UnknownRemain    = define1[int]("unknown_remain", "Writes whose outcome is still unknown: %d. Settle them first, or tick the box to close it all the same.")
	DeputyUnknown    = define1[string]("deputy_unknown", "Nobody has signed in here as %s.")
	DidYouMean       = define1[string]("did_you_mean", "Did you mean %s?")
	CorrectOrConfirm = define("correct_or_confirm", "Check the address, and tick the box if it is right.")
	ValueContested   = define("value_contested", "Tick the box to replace their value, or put their value here.")
)

// A whole form.
var (
	ValuesUnreadable   = define("values_unreadable", "Some values cannot be read; see below.")
	ValuesNotAllowed   = define("values_not_allowed", "Some values are not allowed; see below.")
	SavingWouldUndo    = define("saving_would_undo", "Saving would undo someone else’s change; see below.")
	UnsavedEdits       = define("unsaved_edits", "You have unsaved changes under Edit, so nothing was approved. Save or discard them, then approve.")
	RemarkTooLong      = define("remark_too_long", "What you wrote is longer than 10,000 characters. Shorten it, and try again.")
	FormTooLarge       = define("form_too_large", "The form is too large. Nothing was done.")
	FormUnreadable     = define("form_unreadable", "The form cannot be read. Nothing was done.")
	FieldUnreadable    = define1[string]("field_unreadable", "The field %.60q holds a NUL, or text that is not UTF-8. Nothing was done.")
	FormForeign        = define("form_foreign", "This form did not come from a page of your current sign-in. Nothing was done. Go back, reload and try again.")
	FormSignedOut      = define("form_signed_out", "Nothing was done. Sign in, and then do it again.")
	FormForgotten      = define("form_forgotten", "The page of that batch is no longer kept. Each operation’s own page says how it stands.")
	BatchItemUnknown   = define("batch_item_unknown", "An item of the batch is not one that a page gave.")
	BatchActionUnknown = define("batch_action_unknown", "A batch can approve, reject, reconcile, cancel or settle.")
	BatchEmpty         = define("batch_empty", "No row was ticked.")
	BatchTooLarge      = define1[int]("batch_too_large", "A batch can hold at most %d operations.")
)

// JSON that a person or an agent wrote.
var (
	JSONTooLarge  = define("json_too_large", "The request is larger than 1 MiB.")
	JSONTrailing  = define("json_trailing", "The JSON is followed by other text.")
	JSONTooDeep   = define1[int]("json_too_deep", "The JSON is nested more than %d levels deep.")
	JSONHasNUL    = define1[string]("json_has_nul", "The text at %.200q contains a NUL character.")
	JSONInexact   = define2[string, string]("json_inexact", "The number %.40s at %.200q cannot be kept exactly. Send it as a string.")
	JSONMissing   = define("json_missing", "JSON was expected, and nothing was given.")
	JSONMalformed = define1[string]("json_malformed", "The JSON is malformed: %.300s.")
)

// A filter.
var (
	SearchTooLong   = define1[int]("search_too_long", "A search can have at most %d characters.")
	FilterTooSlow   = define("filter_too_slow", "These filters took too long to look through the history. Choose a shorter period, and try again.")
	NoSuchChoice    = define2[string, string]("no_such_choice", "The filter %s has no choice %.40q.")
	NoSuchZone      = define1[string]("no_such_zone", "%.40q is not a time zone such as Europe/Berlin or UTC.")
	NotATime        = define1[string]("not_a_time", "%.40q is not a time such as 2026-03-01 or 2026-03-01 14:30.")
	TooManyToExport = define1[int]("too_many_to_export", "More than %d operations match, so the file would not be whole. Use more exact words, or other filters in their place.")
)

// An address.
var (
	NoSuchAddress        = define("no_such_address", "There is nothing at this address.")
	AddressHasTwoSlashes = define("address_has_two_slashes", "This address has two slashes after the host, where it needs one.")
	WrongMethod          = define("wrong_method", "This address does not take that method.")
	OutsideBasePath      = define1[string]("outside_base_path", "Every address here begins with %s, as base_url says. A proxy must pass that part on.")
)
