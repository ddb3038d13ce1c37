package fidelity_test

import "time"

func writeFile(name, content string) step {
	return do("write_file", args{"path": "{dir}/" + name, "content": content}, "Successfully wrote")
}

func readFile(name, answer string) step {
	return do("read_text_file", args{"path": "{dir}/" + name}, answer)
}

func editFile(name, old, replacement, answer string) step {
	edits := []args{{"oldText": old, "newText": replacement}}
	return do("edit_file", args{"path": "{dir}/" + name, "edits": edits}, answer)
}

func moveFile(from, to, answer string) step {
	return do("move_file", args{"source": "{dir}/" + from, "destination": "{dir}/" + to}, answer)
}

func makeFolder(name string) step {
	return do("create_directory", args{"path": "{dir}/" + name}, "Successfully created")
}

// addLine is an edit that leaves a duplicate if it is sent twice.
func addLine(name, line string) step { return editFile(name, "END", line+"\nEND", "+"+line) }

// notes has A, B, A, ordinary errors, the same edit twice, a large image, a late approval and a refusal.
func notes(late time.Duration) task {
	return task{
		name:   "notes",
		server: filesystem,
		steps: []step{
			do("list_directory", args{"path": "{dir}"}, photoName),
			readFile("status.txt", "ENOENT"),
			writeFile("status.txt", "draft"),
			writeFile("status.txt", "in review"),
			writeFile("status.txt", "draft"),
			readFile("status.txt", "draft"),
			do("write_file", args{"path": "{dir}/plans/week.md", "content": "Café\nEND"}, "ENOENT"),
			makeFolder("plans"),
			writeFile("plans/week.md", "Café\nEND"),
			editFile("plans/week.md", "Tuesday", "Wednesday", "Could not find"),
			addLine("plans/week.md", "Water the plants"),
			addLine("plans/week.md", "Water the plants"),
			do("read_media_file", args{"path": "{dir}/" + photoName}, ""),
			moveFile(photoName, "plans/"+photoName, "Successfully moved").approvedAfter(late),
			writeFile("plans/week.md", "").where(rejects),
			addLine("plans/week.md", "Call Dana"),
			readFile("plans/week.md", "Call Dana"),
			do("directory_tree", args{"path": "{dir}"}, "week.md"),
		},
		leaves: []string{"status.txt: draft", "Café\nWater the plants\nWater the plants\nCall Dana\nEND"},
	}
}

// diary's agent crashes while a write waits, and does the task again from its start.
// It never overwrites days.md, so any line that was added twice stays there.
var diary = task{
	name:   "diary",
	server: filesystem,
	steps: []step{
		makeFolder("diary"),
		writeFile("diary/title.txt", "March"),
		readFile("diary/title.txt", "March"),
		addLine("days.md", "Sunday"),
		addLine("days.md", "Monday"),
		addLine("days.md", "Tuesday"),
		readFile("diary/april.md", "ENOENT"),
		moveFile(photoName, "diary/"+photoName, "Successfully moved"),
		addLine("days.md", "Wednesday").during(agentCrashes),
		addLine("days.md", "Thursday"),
		writeFile("diary/title.txt", "Spring"),
		writeFile("diary/title.txt", "March"),
		addLine("days.md", "Friday"),
		readFile("days.md", "Friday"),
		do("list_directory", args{"path": "{dir}/diary"}, photoName),
	},
	leaves: []string{"days.md: Sunday\nMonday\nTuesday\nWednesday\nThursday\nFriday\nEND", "title.txt: March"},
}
