package fidelity_test

func visit(path, answer string) step {
	return do("browser_navigate", args{"url": "{site}" + path}, answer)
}

func click(selector string) step { return do("browser_click", args{"target": selector}, "click()") }

func look(answer string) step { return do("browser_snapshot", args{}, answer) }

func enterName(name string) step {
	return do("browser_type", args{"target": "#name", "text": name}, name)
}

// shopping has the same click twice, the same page again, a missing button, a large screenshot and a refusal.
var shopping = task{
	name:   "shopping",
	server: playwright,
	steps: []step{
		visit("/", "Sign in"),
		enterName("ann"),
		click("#sign-in"),
		look("Signed in as ann"),
		click("#add"),
		click("#add"),
		look("In the basket: 2"),
		do("browser_click", args{"target": "#checkout"}, "Error"),
		click("#remove"),
		click("#add"),
		visit("/photo", "Photo"),
		do("browser_take_screenshot", args{"type": "png", "scale": "css"}, "Screenshot"),
		visit("/", "Account"),
		click("#delete").where(rejects),
		do("browser_wait_for", args{"time": 5}, "Waited"),
		click("#order"),
		look("Ordered: 2"),
	},
	leaves: []string{"ann: sign-in add add remove add order"},
}

// neighbours are two users of one browser server. Each must see, and press the buttons of, only their own page.
var neighbours = task{
	name:   "neighbours",
	server: playwright,
	users:  []string{"ann", "bob"},
	steps: []step{
		sideBySide(visit("/", "Sign in").by("ann"), visit("/", "Sign in").by("bob")),
		enterName("ann").by("ann"),
		click("#sign-in").by("ann"),
		look("Sign in").by("bob"),
		enterName("bob").by("bob"),
		click("#sign-in").by("bob"),
		sideBySide(look("Signed in as ann").by("ann"), look("Signed in as bob").by("bob")),
		sideBySide(click("#add").by("ann"), click("#add").by("bob")),
		click("#order").by("bob"),
		click("#delete").by("ann"),
		sideBySide(visit("/", "Sign in").by("ann"), visit("/", "Account").by("bob")),
		sideBySide(look("Sign in").by("ann"), look("Ordered: 1").by("bob")),
	},
	leaves: []string{"ann: sign-in add delete", "bob: sign-in add order"},
}

// twoChats is the same work by one person, in two conversations at once. Some of their calls are equal.
var twoChats = task{
	name:      "two-chats",
	server:    isolatedPlaywright,
	users:     neighbours.users,
	sharedKey: true,
	steps:     neighbours.steps,
	leaves:    neighbours.leaves,
}
