package mcptargets_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/recipe"
)

func TestFilesystemRecipe(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	sys := serveRecipe(t, "filesystem", map[string]string{"FILES_DIR": dir}, false)
	agent, approver := sys.Agent("helper"), sys.SignIn(harness.Approver)
	write := func(id, path, content string) harness.Operation {
		return agent.Create(id, "write_file", harness.Params{"path": path, "content": content})
	}
	middle := strings.Repeat("same\n", 20)

	created := write("create", "notes.md", "old <b>\n"+middle)
	approver.Open(created).WantText("Create notes.md", "It does not exist yet", "Call write_file on stdio:node#")
	approver.Approve(created)
	agent.Await("create", "succeeded")

	overwritten := write("overwrite", "notes.md", "new\n"+middle)
	page := approver.Open(overwritten).WantText("Overwrite notes.md", "18 unchanged lines")
	if diff := page.Texts(".lines del .text, .lines ins .text"); !slices.Equal(diff, []string{"old <b>", "new"}) {
		t.Errorf("the diff is %q", diff)
	}
	writeFile(t, dir, "notes.md", "")
	page.Form("approve").Submit().Want(http.StatusConflict)
	approver.Approve(agent.AwaitRevision("overwrite", 2))
	agent.Await("overwrite", "succeeded")
	if readFile(t, dir, "notes.md") != "new\n"+middle {
		t.Errorf("the file holds %q", readFile(t, dir, "notes.md"))
	}

	raced := write("raced", "taken.md", "ours")
	writeFile(t, dir, "taken.md", "theirs")
	approver.Act(raced, "approve").Want(http.StatusConflict)
	if readFile(t, dir, "taken.md") != "theirs" {
		t.Error("an approval to create a file overwrote one")
	}

	approver.Approve(write("no-folder", "absent/a.md", "text"))
	agent.Await("no-folder", "failed")
	wantIn(t, errorReply(agent, "no-folder"), "ENOENT", "absent/a.md")
	outside := agent.Submit("outside", "write_file", harness.Params{"path": filepath.Join(t.TempDir(), "a.md"), "content": "text"})
	wantIn(t, outside.Body, "condition_failed", "Access denied")

	plain := connect(t, sys.URL+"/mcp/plain", agent.Key)
	writeFile(t, dir, "dot.png", "\x89PNG")
	wantIn(t, asJSON(plain.call("read_media_file", harness.Params{"path": "dot.png"}).Content), `"type":"image"`, `"data":"iVBORw=="`)
	wantIn(t, plain.call("list_directory", harness.Params{"path": "."}).text, "[FILE] notes.md")
	wantIn(t, plain.call("search_files", harness.Params{"path": ".", "pattern": "*.png"}).text, "dot.png")
	wantIn(t, plain.call("read_text_file", harness.Params{"path": "gone.md"}).text, "ENOENT")

	if check := sys.Command("check"); check.Wait() != 0 || check.Log() != "" {
		t.Errorf("check says: %s", check.Log())
	}
	wantIn(t, sys.Command("drill", "write_file", "--yes", "--params", `{"path": "drill.md", "content": "x"}`).Succeeds(), "The contract holds.")
}

type step struct{ tool, params string }

// recoverEach takes each write through an approval and a spoiled answer to a lookup's hit.
func recoverEach(t *testing.T, sys *harness.System, steps []step, check func(tool string)) {
	agent, approver := sys.Agent("helper"), sys.SignIn(harness.Approver)
	for i, s := range steps {
		op := agent.Post(fmt.Sprintf(`{"operation_id": "op-%d", "tool": %q, "params": %s}`, i, s.tool, s.params)).Want(http.StatusCreated).Operation()
		if page := approver.Open(op).Text(); strings.Contains(page, "not available") {
			t.Errorf("%s: a fact cannot be shown: %s", s.tool, page)
		}
		approver.Approve(op)
		ended := agent.Await(op.OperationID, "succeeded")
		if events := sys.Events(op); ended.Attempts.Used != 1 || ended.Result == nil || !slices.Contains(events, "lookup_hit") {
			t.Errorf("%s: got %+v after %v", s.tool, ended, events)
		}
		check(s.tool)
	}
}

func TestFilesystemRecipeFindsEachWriteWhoseAnswerIsLost(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	recoverEach(t, serveRecipe(t, "filesystem", map[string]string{"FILES_DIR": dir}, true), []step{
		{"create_directory", `{"path": "plans"}`},
		{"write_file", `{"path": "a.md", "content": "one, one\n"}`},
		{"edit_file", `{"path": "a.md", "edits": [{"oldText": "one", "newText": "政策"}]}`},
		{"move_file", `{"source": "a.md", "destination": "plans/b.md"}`},
	}, func(tool string) {
		if _, err := os.Stat(filepath.Join(dir, "a.md")); (err == nil) != (tool == "write_file" || tool == "edit_file") {
			t.Errorf("after %s: %v", tool, err)
		}
	})
	if content := readFile(t, dir, "plans/b.md"); content != "政策, one\n" {
		t.Errorf("the file holds %q", content)
	}
}

func TestMemoryRecipeFindsEachWriteWhoseAnswerIsLost(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	sys := serveRecipe(t, "memory", map[string]string{"MEMORY_FILE": filepath.Join(dir, "graph")}, true)
	const relation = `{"relations": [{"from": "Ada", "to": "Acme", "relationType": "advises"}]}`
	want := map[string]string{
		"create_entities": "Ada Acme", "add_observations": "Ada Acme tea", "create_relations": "Ada Acme tea advises",
		"delete_observations": "Ada Acme advises", "delete_relations": "Ada Acme", "delete_entities": "Acme",
	}
	recoverEach(t, sys, []step{
		{"create_entities", `{"entities": [{"name": "Ada", "entityType": "person", "observations": ["writes"]}, {"name": "Acme", "entityType": "firm", "observations": []}]}`},
		{"add_observations", `{"observations": [{"entityName": "Ada", "contents": ["tea"]}]}`},
		{"create_relations", relation},
		{"delete_observations", `{"deletions": [{"entityName": "Ada", "observations": ["tea"]}]}`},
		{"delete_relations", relation},
		{"delete_entities", `{"entityNames": ["Ada"]}`},
	}, func(tool string) {
		graph := readFile(t, dir, "graph")
		if held := slices.DeleteFunc(strings.Fields("Ada Acme tea advises"), func(word string) bool { return !strings.Contains(graph, word) }); strings.Join(held, " ") != want[tool] {
			t.Errorf("after %s the graph is %s", tool, graph)
		}
	})

	plain := connect(t, sys.URL+"/mcp/plain", sys.Key("helper"))
	for tool, arguments := range map[string]harness.Params{"read_graph": {}, "search_nodes": {"query": "firm"}, "open_nodes": {"names": []string{"Acme"}}} {
		wantIn(t, asJSON(plain.call(tool, arguments).StructuredContent), `"name":"Acme"`)
	}
	again := plain.call("create_entities", harness.Params{"entities": []any{harness.Params{"name": "Acme", "entityType": "shop", "observations": []any{}}}})
	wantIn(t, again.text, "Acme exists already")
}

// undoEach applies each step and undoes it, which must leave the state as it was.
func undoEach(t *testing.T, sys *harness.System, steps []step, state func() string) {
	agent := sys.Agent("helper")
	for _, s := range steps {
		before := state()
		applyStep(t, sys, agent, s.tool, s)
		if state() == before {
			t.Errorf("%s changed nothing", s.tool)
		}
		recipe.Undo(t, sys, agent, s.tool)
		if state() != before {
			t.Errorf("undoing %s left %q, want %q", s.tool, state(), before)
		}
	}
}

func applyStep(t *testing.T, sys *harness.System, agent *harness.Agent, id string, s step) {
	sys.SignIn(harness.Approver).Approve(agent.Create(id, s.tool, json.RawMessage(s.params)))
	recipe.WantConfirmed(t, agent, id, true)
}

func TestFilesystemRecipeUndoesWhatTheServerCan(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	sys := serveRecipe(t, "filesystem", map[string]string{"FILES_DIR": dir}, false)
	agent := sys.Agent("helper")
	for _, s := range []step{{"create_directory", `{"path": "plans"}`}, {"write_file", `{"path": "a.md", "content": "one\r\n政策\n"}`}} {
		applyStep(t, sys, agent, "first-"+s.tool, s)
		recipe.WantNoUndo(t, agent, "first-"+s.tool)
	}
	undoEach(t, sys, []step{
		{"write_file", `{"path": "a.md", "content": "two"}`},
		{"edit_file", `{"path": "a.md", "edits": [{"oldText": "one", "newText": "three"}]}`},
		{"move_file", `{"source": "a.md", "destination": "plans/b.md"}`},
	}, func() string {
		content, _ := os.ReadFile(filepath.Join(dir, "a.md"))
		moved, _ := os.ReadDir(filepath.Join(dir, "plans"))
		return fmt.Sprint(string(content), moved)
	})
}

func TestMemoryRecipeUndoesOnlyWhatAWriteChanged(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	writeFile(t, dir, "graph", `{"type":"entity","name":"Ada","entityType":"person","observations":["writes"]}
{"type":"entity","name":"Acme","entityType":"firm","observations":[]}
{"type":"entity","name":"Bo","entityType":"person","observations":["sails"]}
{"type":"relation","from":"Ada","to":"Acme","relationType":"advises"}`)
	sys := serveRecipe(t, "memory", map[string]string{"MEMORY_FILE": filepath.Join(dir, "graph")}, false)
	const advises = `{"relations": [{"from": "Ada", "to": "Acme", "relationType": "advises"}]}`
	undoEach(t, sys, []step{
		{"create_entities", `{"entities": [{"name": "Cy", "entityType": "person", "observations": ["runs"]}]}`},
		{"add_observations", `{"observations": [{"entityName": "Ada", "contents": ["tea"]}]}`},
		{"create_relations", `{"relations": [{"from": "Bo", "to": "Acme", "relationType": "owns"}]}`},
		{"delete_observations", `{"deletions": [{"entityName": "Ada", "observations": ["writes"]}]}`},
		{"delete_relations", advises},
		{"delete_entities", `{"entityNames": ["Bo"]}`},
	}, func() string { return readFile(t, dir, "graph") })

	agent := sys.Agent("helper")
	for _, s := range []step{
		{"add_observations", `{"observations": [{"entityName": "Ada", "contents": ["writes", "tea"]}]}`},
		{"create_relations", advises},
		{"delete_observations", `{"deletions": [{"entityName": "Ada", "observations": ["never said"]}]}`},
		{"delete_entities", `{"entityNames": ["Ada"]}`},
		{"delete_relations", advises},
	} {
		applyStep(t, sys, agent, "partial-"+s.tool, s)
		recipe.WantNoUndo(t, agent, "partial-"+s.tool)
	}
}
