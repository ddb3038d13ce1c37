package msg

// What shows that the database went back. Events store these.
var (
	FolderIsACopy    = define("folder_is_a_copy", "The private server's folder is a copy, as after a restore or a move to another machine.")
	DatabaseWentBack = define("database_went_back", "The database lacks changes that a running replica had stored.")
)

// What follows from that, or from a revoked key. Events store these.
var (
	NeedsRelease             = define("needs_release", "A cancel, a rejection or a revocation may have been forgotten, so only an approval from now on counts.")
	EndedByIncident          = define1[string]("ended_by_incident", "%s was ended, since the database may have forgotten that it was revoked.")
	KeyRevokedAsksAPerson    = define("key_revoked_asks_a_person", "The agent's key was revoked, and no person has approved this write, so one must.")
	NoResendOfRevokedKey     = define("no_resend_of_revoked_key", "the agent's key was revoked, and no person has approved it")
	AgentWasRemoved          = define("agent_was_removed", "The agent was removed from the configuration.")
	KeyFreedByUndo           = define("key_freed_by_undo", "It has been undone, so its business key is free again.")
	MayHaveBeenAppliedBefore = define("may_have_been_applied_before", "Countersign's database was restored, so if this call was made before, it may have been applied then.")
)

// Refusals.
var RejectionStands = define("rejection_stands", "A person rejected it, so it cannot be sent again.")
