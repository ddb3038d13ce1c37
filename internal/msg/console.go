package msg

// Refusals of an undo whose write has no result that it can use.
var (
	UndoNeedsResult = define1[string]("undo_needs_result",
		"Its undo needs %s, which the write's result does not have. An operator can supply that in the console.")
	ResultLacks   = define1[string]("result_lacks", "An undo needs %s, which this does not have.")
	ResultUnfit   = define1[Message]("result_unfit", "An undo could not use this. %s")
	ResultIsKnown = define("result_is_known", "The write's own result has what its undo needs, so no other is taken.")
)

// NoLongerYours is for someone who was asked about an operation, and can no longer see it.
var NoLongerYours = define("no_longer_yours", "This operation is no longer yours to decide.")
