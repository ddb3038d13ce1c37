package fidelity_test

func createPerson(name string) step {
	entity := args{"name": name, "entityType": "person", "observations": []string{"joined in May"}}
	return do("create_entities", args{"entities": []args{entity}}, name)
}

func observe(name, fact, answer string) step {
	observation := args{"entityName": name, "contents": []string{fact}}
	return do("add_observations", args{"observations": []args{observation}}, answer)
}

func forget(name string) step {
	return do("delete_entities", args{"entityNames": []string{name}}, "deleted")
}

func recall(name, answer string) step { return do("open_nodes", args{"names": []string{name}}, answer) }

var reportsToAda = args{"relations": []args{{"from": "Ben", "to": "Ada", "relationType": "reports to"}}}

// team has eight writes side by side, an error that is mended, A, B, A, a restart of the gateway and a refusal.
var team = task{
	name:   "team",
	server: memory,
	steps: []step{
		do("read_graph", args{}, "entities"),
		sideBySide(
			createPerson("Ada"), createPerson("Ben"), createPerson("Cy"), createPerson("Dana"),
			createPerson("Eve"), createPerson("Finn"), createPerson("Gus"), createPerson("Hana"),
		).where(approvesTogether),
		recall("Hana", "joined in May"),
		observe("Ivy", "likes tea", "not found"),
		createPerson("Ivy"),
		observe("Ivy", "likes tea", "likes tea"),
		do("create_relations", reportsToAda, "reports to"),
		do("delete_relations", reportsToAda, "deleted"),
		do("create_relations", reportsToAda, "reports to"),
		observe("Ada", "leads the team", "leads the team").during(gatewayRestarts),
		forget("Ada").where(rejects),
		createPerson("Temp"),
		forget("Temp"),
		do("search_nodes", args{"query": "leads"}, "Ada"),
		recall("Ivy", "likes tea"),
	},
	leaves: []string{
		`"name":"Ada"`, `"name":"Ben"`, `"name":"Cy"`, `"name":"Dana"`,
		`"name":"Eve"`, `"name":"Finn"`, `"name":"Gus"`, `"name":"Hana"`,
		"likes tea", "reports to", "leads the team",
	},
}
