package clients_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/programs"
)

// TestTypeScriptPackage installs the tarball once, and plays each scenario with it.
func TestTypeScriptPackage(t *testing.T) {
	t.Parallel()
	dir := tsInstall(t)
	for name, scenario := range map[string]func(*testing.T, string){
		"submits with an ID and without":      tsSubmits,
		"throws typed refusals":               tsRefusals,
		"outlasts lost answers and a restart": tsOutages,
		"gives up when told to":               tsGivesUp,
		"amends through a lost answer":        tsAmends,
		"orders writes and meets errors":      tsOrdersWrites,
		"knows its own resend":                tsKnowsItsResend,
		"verifies a real webhook":             tsWebhooks,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scenario(t, dir)
		})
	}
}

// tsInstall builds the tarball, installs it in an empty project, and compiles the driver there against its declarations.
func tsInstall(t *testing.T) (dir string) {
	findNode(t)
	npm, dir := programs.Find(t, "npm"), t.TempDir()
	modules, _ := filepath.Abs("../node/node_modules")
	run := func(in, program string, args ...string) {
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir = in
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %v\n%s", cmd.Args, err, output)
		}
	}
	run("../..", programs.Find(t, "make"), "client-typescript", "TARBALL_DIR="+dir)
	run(".", "cp", "testdata/typescript_driver.ts", dir)
	tarballs, _ := filepath.Glob(filepath.Join(dir, "countersign-*.tgz"))
	if err := os.WriteFile(filepath.Join(dir, "package.json"), []byte(`{"type": "module"}`), 0o600); err != nil || len(tarballs) != 1 {
		t.Fatalf("the tarballs are %v (%v)", tarballs, err)
	}
	run(dir, npm, "install", "--offline", "--no-audit", "--no-fund", tarballs[0])
	run(dir, modules+"/.bin/tsc", "--strict", "--skipLibCheck", "--target", "es2022", "--lib", "es2022", "--module", "nodenext",
		"--typeRoots", modules+"/@types", "--types", "node", "typescript_driver.ts")
	return dir
}

type tsArgs = map[string]any

// tsOutcome is what a call returned or threw.
type tsOutcome struct {
	Value struct {
		harness.Operation
		Repeated bool
		After    string
		Error    struct{ Code, Message, Reply string } `json:"error"`
		IDs      []string
	}
	Thrown, Message, Code string
	AfterLostAnswer       bool
	Holder, Earlier       harness.Operation
	Errors                []struct{ Pointer string }
}

// tsDriver is a Node.js program that uses the package.
type tsDriver struct{ *linePipe }

func tsStart(t *testing.T, dir, url, key string) tsDriver {
	cmd := exec.Command(findNode(t), "typescript_driver.js")
	cmd.Dir, cmd.Stderr, cmd.Env = dir, t.Output(), append(os.Environ(), "COUNTERSIGN_URL="+url, "COUNTERSIGN_KEY="+key)
	return tsDriver{openPipe(t, cmd)}
}

func (d tsDriver) begin(method string, args tsArgs) tsDriver {
	args["method"] = method
	line, _ := json.Marshal(args)
	d.send(string(line))
	return d
}

// throws reads an outcome, which must be an error of this name and code.
func (d tsDriver) throws(name, code string) (outcome tsOutcome) {
	d.t.Helper()
	line := d.read()
	if err := json.Unmarshal([]byte(line), &outcome); err != nil || outcome.Thrown != name || outcome.Code != code {
		d.t.Fatalf("want the error %q with the code %q, got %s (%v)", name, code, line, err)
	}
	return outcome
}

// returns reads an outcome, which must be an operation in this state.
func (d tsDriver) returns(state string) tsOutcome {
	d.t.Helper()
	outcome := d.throws("", "")
	if outcome.Value.State != state {
		d.t.Fatalf("want the state %q, got %+v", state, outcome.Value)
	}
	return outcome
}

func tsTicket(id, queue, title string) tsArgs {
	return tsArgs{"intent": harness.Intent{ID: id, Tool: "create_ticket", Params: harness.Params{"queue": queue, "title": title}}}
}
