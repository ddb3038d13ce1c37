package fidelity_test

import "testing"

// The comparison must not pass what it is there to find.
func TestTheComparisonFindsEachKindOfDifference(t *testing.T) {
	wrote := answer{text: `{"content":"Wrote a.txt"}`}
	recalled := answer{text: notSentAgain + ". Its result: Wrote a.txt"}
	write := writeFile("a.txt", "A")
	crashing := write.during(agentCrashes)
	direct := record{state: "A", told: [][]answer{{wrote}}}
	ended := func(state string, told answer) record { return record{state: state, told: [][]answer{{told}}} }

	for name, c := range map[string]struct {
		step        step
		through     record
		differences int
	}{
		"the same":                     {write, ended("A", wrote), 0},
		"a dropped write":              {write, ended("B", wrote), 1},
		"words added":                  {write, ended("A", answer{text: wrote.text + " Approved."}), 1},
		"an error":                     {write, ended("A", answer{text: wrote.text, isError: true}), 1},
		"an image":                     {write, ended("A", answer{text: wrote.text, images: []string{"one"}}), 1},
		"recalled with no crash":       {write, ended("A", recalled), 1},
		"recalled after a crash":       {crashing, ended("A", recalled), 0},
		"recalled without its result":  {crashing, ended("A", answer{text: notSentAgain}), 1},
		"a refusal with its reason":    {write.where(rejects), ended("A", answer{text: rejectionComment}), 0},
		"a refusal answered as a send": {write.where(rejects), ended("A", wrote), 1},
	} {
		if found := differences(task{steps: []step{c.step}}, direct, c.through); len(found) != c.differences {
			t.Errorf("%s: want %d differences, got %q", name, c.differences, found)
		}
	}
}
