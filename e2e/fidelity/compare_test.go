package fidelity_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// normalize replaces what differs between any two runs, even two direct ones.
func (r *run) normalize(told answer, a *agent) answer {
	told.text = strings.NewReplacer(r.dir, "{dir}", a.home, "{home}").Replace(told.text)
	if r.target.site != "" {
		told.text = strings.ReplaceAll(told.text, r.target.site, "{site}")
	}
	told.text = fileTime.ReplaceAllString(told.text, "{time}")
	told.text = savedOutput.ReplaceAllString(told.text, "{saved output}")
	return told
}

// savedOutput is the file in which Gemini CLI keeps a long result. It is named for the session and the call.
var savedOutput = regexp.MustCompile(`tool-outputs/session-\S+\.txt`)

// fileTime is in the names of the files that the browser server saves.
var fileTime = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d-\d{3}Z`)

// mistakes lists where a direct run did not go as its task expects. Two runs that fail alike would prove nothing.
func mistakes(task task, direct record) (found []string) {
	for i, answers := range direct.told {
		for j, told := range answers {
			if call := task.steps[i].calls[j]; !strings.Contains(told.text, call.answer) {
				found = append(found, fmt.Sprintf("%s lacks %q: %s", label(i, call), call.answer, told))
			}
		}
	}
	for _, text := range task.leaves {
		if !strings.Contains(direct.state, text) {
			found = append(found, fmt.Sprintf("the final state lacks %q:\n%s", text, direct.state))
		}
	}
	return found
}

// differences lists where a run through Countersign departs from the direct one.
func differences(task task, direct, through record) (found []string) {
	if through.state != direct.state {
		found = append(found, fmt.Sprintf("the final state is\n%s\nand directly\n%s", through.state, direct.state))
	}
	found = append(found, answerDifferences(task, direct.told, through.toldBeforeCrash, 0)...)
	return append(found, answerDifferences(task, direct.told, through.told, task.crashStep()+1)...)
}

// answerDifferences compares call by call. An agent that crashed had asked for the first askedBefore steps.
func answerDifferences(task task, direct, through [][]answer, askedBefore int) (found []string) {
	for i, answers := range through {
		for j, got := range answers {
			where := label(i, task.steps[i].calls[j])
			if task.steps[i].person == rejects {
				if !strings.Contains(got.text, rejectionComment) {
					found = append(found, fmt.Sprintf("%s lacks the person's reason: %s", where, got))
				}
				continue
			}
			want := direct[i][j]
			if got.equal(want) || i < askedBefore && got.recalls(want) {
				continue
			}
			found = append(found, fmt.Sprintf("%s %s", where, contrast(got, want)))
		}
	}
	return found
}

func (a answer) equal(other answer) bool {
	return a.text == other.text &&
		a.isError == other.isError &&
		a.extra == other.extra &&
		slices.Equal(a.images, other.images)
}

// recalls reports whether an answer says that nothing was sent, and gives the earlier result.
// The layout may differ, since Codex shows a result's structured content, and a quotation has its text.
func (a answer) recalls(earlier answer) bool {
	if !strings.HasPrefix(a.text, notSentAgain) && !strings.Contains(a.text, "nothing new was sent") {
		return false
	}
	for _, word := range words(earlier.text) {
		if !strings.Contains(a.text, word) {
			return false
		}
	}
	return true
}

var word = regexp.MustCompile(`[\pL\pN]+`)

// words returns the words of a text or, if it is JSON, those of its values.
func words(text string) []string {
	var value any
	if json.Unmarshal([]byte(text), &value) != nil {
		value = text
	}
	return wordsOfValue(value)
}

func wordsOfValue(value any) (found []string) {
	switch value := value.(type) {
	case map[string]any:
		for _, member := range value {
			found = append(found, wordsOfValue(member)...)
		}
	case []any:
		for _, item := range value {
			found = append(found, wordsOfValue(item)...)
		}
	case nil:
	default:
		found = word.FindAllString(fmt.Sprint(value), -1)
	}
	return found
}

func label(stepIndex int, c call) string {
	return fmt.Sprintf("step %d, %s %.100s,", stepIndex+1, c.tool, toJSON(c.args))
}

// contrast shows two answers, from shortly before the place where their texts part.
func contrast(got, want answer) string {
	same := 0
	for same < min(len(got.text), len(want.text)) && got.text[same] == want.text[same] {
		same++
	}
	from := max(0, same-200)
	got.text = got.text[from:]
	want.text = want.text[from:]
	return fmt.Sprintf("is answered, from byte %d,\n%s\nand directly\n%s", from, got, want)
}

func (a answer) String() string {
	return fmt.Sprintf("%.700q (error: %t, images: %v, extra: %.700s)", a.text, a.isError, a.images, a.extra)
}
