package msg

// UndoRefusalWithheld takes the place of a reason that could quote what a write overwrote.
var UndoRefusalWithheld = define("undo_refusal_withheld",
	"The undo is refused. The reason is withheld, since it could quote what was overwritten. An operator can see it by asking for the undo on the write's page.")
