package msg

// These are stored with events, like those of events.go, and so are never reworded.
var (
	TokensForgotten   = define1[int]("tokens_forgotten", "The stored OAuth tokens were deleted: %d in all.")
	NotVouchedFor     = define1[string]("not_vouched_for", "The sign-in provider refused to vouch for %s again. Their grants and cover have stopped.")
	CoverConfirmed    = define3[string, string, string]("cover_confirmed", "The cover %s may go on with the groups of %s, until %s.")
	ToConfirmCover    = define1[string]("to_confirm_cover", "confirm the cover %s")
	MayNotConfirm     = define("may_not_confirm", "Only an operator who neither gave this cover nor holds it may confirm it.")
	CoverHasChanged   = define("cover_has_changed", "The cover has changed since that page was drawn. Nothing was done. This is how it stands now.")
	ApproverHasLost   = define("approver_has_lost", "An approval is void, because the person behind it has since lost the right to give it.")
	NoResendAfterLoss = define("no_resend_after_loss", "someone who approved it has since lost the right to")
)
