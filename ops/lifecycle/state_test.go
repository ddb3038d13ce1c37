package lifecycle

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func everyCase(visit func(from State, on Trigger, f Facts, to State)) {
	for _, from := range States {
		for on := OnRevision; on <= OnErrored; on++ {
			for bits := range 16 {
				f := Facts{NeedsApproval: bits&1 != 0, CancelRequested: bits&2 != 0, InDoubt: bits&4 != 0, HasRestoreRisk: bits&8 != 0}
				if to, _ := Next(from, on, f); to != "" {
					visit(from, on, f, to)
				}
			}
		}
	}
}

func TestOnlyEvidenceOfTheEffectChangesAFinalState(t *testing.T) {
	everyCase(func(from State, on Trigger, f Facts, to State) {
		isSettledError := from == Errored && on == OnNotApplied && (to == Failed || f.HasRestoreRisk)
		if from.Final() && !isSettledError && (on != OnApplied || to != Succeeded) {
			t.Errorf("%s goes to %s on trigger %d", from, to, on)
		}
	})
}

func TestOnlySuccessEndsAResendOfAnUnknownOutcome(t *testing.T) {
	everyCase(func(from State, on Trigger, f Facts, to State) {
		if from == Executing && f.InDoubt && to != Unknown && on != OnApplied {
			t.Errorf("a resend goes to %s on trigger %d", to, on)
		}
	})
}

func TestTimeBudgetsAndCancelsNeverEndWhatWasSent(t *testing.T) {
	everyCase(func(from State, on Trigger, _ Facts, to State) {
		if from.Sent() && (on == OnExpiry || on == OnBudgetSpent || on == OnCancel || on == OnCheckFailed || on == OnRevision) {
			t.Errorf("%s goes to %s on trigger %d", from, to, on)
		}
	})
}

func TestARequestedCancelStopsEverySendAndWinsOnceNothingHappened(t *testing.T) {
	everyCase(func(from State, on Trigger, f Facts, to State) {
		if from.Sent() && f.CancelRequested && to != Cancelled && to != Succeeded && to != Unknown && to != Abandoned && to != Errored {
			t.Errorf("%s goes to %s on trigger %d despite the cancel", from, to, on)
		}
	})
}

func TestNothingIsSentFromPending(t *testing.T) {
	everyCase(func(from State, _ Trigger, _ Facts, to State) {
		if to == Executing && from != Queued && from != Unknown {
			t.Errorf("%s goes to executing", from)
		}
	})
}

func TestEveryStateCanBeReached(t *testing.T) {
	reached := map[State]bool{}
	everyCase(func(_ State, _ Trigger, _ Facts, to State) { reached[to] = true })
	if len(reached) != len(States) {
		t.Errorf("reached only %v", reached)
	}
}

func TestARestoreRiskDefersEveryClaimThatNothingHappened(t *testing.T) {
	everyCase(func(from State, on Trigger, f Facts, usual State) {
		if f.HasRestoreRisk {
			return
		}
		f.HasRestoreRisk = true
		to, deferred := Next(from, on, f)
		if !usual.meansNothingHappened() {
			if to != usual || deferred != "" {
				t.Errorf("with the risk, %s goes to %s on trigger %d, and not to %s", from, to, on, usual)
			}
			return
		}
		resumed, _ := Next(to, OnResume, Facts{CancelRequested: f.CancelRequested, Deferred: deferred})
		if to != Unknown || resumed != usual {
			t.Errorf("%s goes to %s on trigger %d and then to %s, want unknown and %s", from, to, on, resumed, usual)
		}
	})
}

// The store and the history are left out: they only fill in a state as they load it.
func TestOnlyOneFunctionAssignsAState(t *testing.T) {
	var assigners []string
	for _, dir := range []string{".", "..", "../checks", "../worker"} {
		paths, _ := filepath.Glob(dir + "/*.go")
		for _, path := range paths {
			if strings.HasSuffix(path, "_test.go") {
				continue
			}
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
			if err != nil {
				t.Fatal(err)
			}
			for _, decl := range file.Decls {
				if function, ok := decl.(*ast.FuncDecl); ok && assignsState(function) {
					assigners = append(assigners, path+": "+function.Name.Name)
				}
			}
		}
	}
	if !slices.Equal(assigners, []string{"change.go: moveGiven"}) {
		t.Errorf("a State is assigned in %q; add a trigger to Next, and call move", assigners)
	}
}

func assignsState(function *ast.FuncDecl) bool {
	isState := func(e ast.Expr) bool {
		field, ok := e.(*ast.SelectorExpr)
		return ok && field.Sel.Name == "State"
	}
	for node := range ast.Preorder(function) {
		if assignment, ok := node.(*ast.AssignStmt); ok && slices.ContainsFunc(assignment.Lhs, isState) {
			return true
		}
	}
	return false
}
