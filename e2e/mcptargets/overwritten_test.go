package mcptargets_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
)

func TestFileThatIsNotUTF8IsNeverWrittenBack(t *testing.T) {
	t.Parallel()
	const latin1 = "Gr\xfc\xdfe, M\xfcller\n"
	dir := t.TempDir()
	writeFile(t, dir, "old.txt", latin1)
	sys := serveRecipe(t, "filesystem", map[string]string{"FILES_DIR": dir}, false)
	agent, approver := sys.Agent("helper"), sys.SignIn(harness.Approver)

	edit := harness.Params{"path": "old.txt", "edits": []harness.Params{{"oldText": "ller", "newText": "hle"}}}
	wantIn(t, agent.Submit("edit", "edit_file", edit).WantProblem(http.StatusUnprocessableEntity, "condition_failed").Body, "not UTF-8")

	overwrite := agent.Create("overwrite", "write_file", harness.Params{"path": "old.txt", "content": "new\n"})
	if page := approver.Open(overwrite).Text(); strings.Contains(page, "can be undone") {
		t.Errorf("the approver is promised an undo: %s", page)
	}
	approver.Approve(overwrite)
	agent.Await("overwrite", "succeeded")

	wantIn(t, agent.Undo("overwrite", nil).WantProblem(http.StatusConflict, "wrong_state").Body, "not UTF-8")
	if content := readFile(t, dir, "old.txt"); content != "new\n" {
		t.Errorf("the file holds %q", content)
	}
}
