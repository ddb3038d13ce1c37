package msg

// Refusals of an undo.
var (
	UndoOfUnknown        = define("undo_of_unknown", "It cannot be undone while nobody knows whether it was applied.")
	UndoOfNothing        = define("undo_of_nothing", "It has had no effect, so there is nothing to undo.")
	UndoOfErased         = define("undo_of_erased", "It cannot be undone, because its parameters and result have been erased.")
	UndoToolGone         = define1[string]("undo_tool_gone", "It cannot be undone, because its tool %s is no longer configured.")
	UndoElsewhere        = define("undo_elsewhere", "It cannot be undone, because its tool now writes to another address or account, where the same IDs name other objects.")
	ToolHasNoUndo        = define1[string]("tool_has_no_undo", "The tool %s has no undo for this call.")
	UndoParamsFailed     = define1[string]("undo_params_failed", "The parameters of its undo cannot be made: %s.")
	UndoCannotTellCopies = define("undo_cannot_tell_copies", "Its undo would be the same for this object as for another, so it cannot remove only this one.")
	NoSuchCopy           = define("no_such_copy", "No such extra object is known.")
	UndoneTooOften       = define1[int]("undone_too_often", "An undo of it has been asked for %d times, which is the most.")
	AlreadyUndone        = define1[Message]("already_undone", "It has an undo already, which is %s.")
	UndoNeedsToken       = define("undo_needs_token", "It was asked for a person, so only a call with that person's token can undo it.")
	MayNotUndo           = define("may_not_undo", "Only an operator, or the person for whom it was done, can ask to undo it.")
	UndoIsFixed          = define("undo_is_fixed", "An undo's parameters come from the write that it takes back, and cannot be amended.")
	UndoIsAPersons       = define("undo_is_a_persons", "A person asked for this undo, so only a person can cancel it.")
	JobIsUnderWay        = define("job_is_under_way", "The target took it as a job, which may still be under way, and so may yet be applied.")
)

// Refusals of an undo whose write has no result that it can use.
var (
	UndoNeedsResult = define1[string]("undo_needs_result",
		"Its undo needs %s, which the write's result does not have. An operator can supply that in the console.")
	ResultLacks   = define1[string]("result_lacks", "An undo needs %s, which this does not have.")
	ResultUnfit   = define1[Message]("result_unfit", "An undo could not use this. %s")
	ResultIsKnown = define("result_is_known", "The write's own result has what its undo needs, so no other is taken.")
)

// Refusals to write back a stand-in in place of the real text.
var (
	RequestCopiesLostText = define("request_copies_lost_text",
		"The request would copy text of the object in which U+FFFD stands for bytes that are not UTF-8, and so would corrupt it. Mend that text at the target first.")
	UndoCopiesLostText = define("undo_copies_lost_text",
		"It cannot be undone, because the text to write back has bytes that are not UTF-8, which were lost when it was read.")
	UndoCopiesSecret = define("undo_copies_secret",
		"It cannot be undone, because that would write back a value that was redacted as one of the target's credentials.")
)

// UndoRefusalWithheld takes the place of a reason that could quote what a write overwrote.
var UndoRefusalWithheld = define("undo_refusal_withheld",
	"The undo is refused. The reason is withheld, since it could quote what was overwritten. An operator can see it by asking for the undo on the write's page.")
