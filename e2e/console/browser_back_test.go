package console_test

import "testing"

func TestBrowserKeepsAChoiceWithWhatItWasMadeFor(t *testing.T) {
	t.Parallel()
	d := startDesk(t)
	d.flow("review", testReviewKeepsTheChoice)
	d.flow("list", testListNeverMovesATick)

	d.DisableScripts()
	d.flow("review without scripts", testReviewKeepsTheChoice)
	d.flow("list without scripts", testListNeverMovesATick)
}
