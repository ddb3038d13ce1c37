package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/countersign/countersign/examples"
)

var (
	yamlComment = regexp.MustCompile(`(?m)(^|\s)#.*$`)
	variableUse = regexp.MustCompile(`\$\{(\w+)\}`)
)

type initCmd struct {
	Recipe string `placeholder:"NAME" help:"Start from ready tools for one of: ${recipes}."`
}

func (c initCmd) Run(path configPath) (err error) {
	content := examples.Starter
	if c.Recipe != "" {
		content, err = examples.WithRecipe(c.Recipe)
		if err != nil {
			return err
		}
	}
	if err := writeNew(path, content); err != nil {
		return err
	}
	command := "countersign"
	if path != "countersign.yaml" {
		command += fmt.Sprintf(" --config %q", path)
	}
	if c.Recipe == "" {
		fmt.Printf(starterSteps, path, command)
	} else {
		fmt.Printf(recipeSteps, path, command, strings.Join(variablesIn(content), "\n  "))
	}
	return nil
}

//nolint:lll // People copy these commands whole.
const starterSteps = `Wrote %[1]s. Point its target and its tool at your system, and put your own address under "people". Then run:

  %[2]s serve

In another terminal, ask for a write as an agent would, and get a link that signs you in to approve it:

  KEY=$(%[2]s keys create helper)
  curl -s http://127.0.0.1:8080/v1/operations -H "Authorization: Bearer $KEY" -H 'Content-Type: application/json' -d '{"tool": "create_ticket", "params": {"title": "Printer jams"}}'
  %[2]s login you@example.com
`

const recipeSteps = `Wrote %[1]s. Set these variables, which its comments explain:

  %[3]s

Put your own address under "people", or fill in the oidc section. Then run:

  %[2]s check
  %[2]s drill TOOL --params JSON   # writes to the target, after asking
  %[2]s keys create helper
  %[2]s login you@example.com      # a link that signs you in, once the next command runs
  %[2]s serve
`

func writeNew(path configPath, content []byte) error {
	file, err := os.OpenFile(string(path), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s already exists, and was left as it is; --config names another file", path)
	} else if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

// variablesIn lists the environment variables that a recipe needs, in order of first use.
func variablesIn(content []byte) (names []string) {
	for _, use := range variableUse.FindAllSubmatch(yamlComment.ReplaceAll(content, nil), -1) {
		if name := string(use[1]); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
