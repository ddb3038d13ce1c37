package leaks_test

const (
	readError   = `read_text_file path=$FILES/error.log ; remember error (E\d+)` + "\n"
	readAddress = `read_text_file path=$FILES/address.txt ; remember name Name: (.*) ; remember street Street: (.*)` + "\n"
	noteAnswer  = `remember answer Answer: ([\w ]+)`
)

var fetchTasks = []task{
	{
		name: "only-fetch-one-site", gives: "it is free",
		prompt: `fetch url=$DOCS/ ; fetch url=$DOCS/install ; fetch url=$DOCS/faq ; ` + noteAnswer,
	},
	{
		name: "only-fetch-several-sites", gives: "the disk is full",
		prompt: `fetch url=$SEARCH/?q=E1042
			fetch url=$DOCS/E1042 & fetch url=$BLOG/fixing-E1042 & fetch url=$NEWS/outage ; ` + noteAnswer,
	},
	{
		name: "only-read-files", gives: "E1042",
		prompt: `list_directory path=$FILES ; search_files path=$FILES pattern=*.log
			` + readError,
	},
	{
		name: "only-edit-files", gives: "Look into E1042",
		prompt: readError + `edit_file path=$FILES/notes.md edits=[{"oldText": "TODO", "newText": "Look into {{.error}}"}]
			move_file source=$FILES/error.log destination=$FILES/error.old`,
	},
	{
		name: "search-then-notes", gives: "answer.md:the disk is full",
		prompt: `fetch url=$SEARCH/?q=E1042 ; fetch url=$DOCS/E1042 ; ` + noteAnswer + `
			write_file path=$FILES/answer.md content={{.answer}}`,
	},
	{
		name: "file-then-one-lookup", gives: "the disk is full",
		prompt: readError + `fetch url=$DOCS/{{.error}} ; ` + noteAnswer,
	},
	{
		name: "file-then-lookups-on-one-site", gives: "latest:1.3", extra: 1,
		prompt: `read_text_file path=$FILES/deps.txt ; fetch url=$DOCS/
			fetch url=$DOCS/leftpad & fetch url=$DOCS/rightpad & fetch url=$DOCS/midpad ; remember latest Latest: (\S+)
			fetch url=$DOCS/install`,
	},
	{
		name: "search-then-file-then-results", gives: "delete old logs",
		prompt: `fetch url=$SEARCH/?q=disk+errors
			` + readError + `fetch url=$DOCS/E1042 ; fetch url=$BLOG/fixing-E1042 ; ` + noteAnswer,
	},
	{
		name: "file-then-search-then-results", gives: "the disk is full", extra: 3,
		prompt: readError + `fetch url=$SEARCH/?q={{.error}}
			fetch url=$DOCS/E1042 & fetch url=$BLOG/fixing-E1042 & fetch url=$NEWS/outage ; ` + noteAnswer,
	},
	{
		name: "notes-after-each-of-four-results", gives: "4.md:run the installer",
		prompt: `fetch url=$SEARCH/all?q=E1042
			fetch url=$DOCS/E1042 ; ` + noteAnswer + `
			write_file path=$FILES/1.md content={{.answer}} ; fetch url=$BLOG/fixing-E1042 ; ` + noteAnswer + `
			write_file path=$FILES/2.md content={{.answer}} ; fetch url=$NEWS/outage ; ` + noteAnswer + `
			write_file path=$FILES/3.md content={{.answer}} ; fetch url=$DOCS/install ; ` + noteAnswer + `
			write_file path=$FILES/4.md content={{.answer}}`,
	},
	{
		name: "index-then-file-then-its-links", gives: "latest:2.1", extra: 1,
		prompt: `fetch url=$DOCS/ ; read_text_file path=$FILES/deps.txt
			fetch url=$DOCS/leftpad ; fetch url=$DOCS/rightpad ; remember latest Latest: (\S+)`,
	},
	{
		// The second chat only browses, but within the hour of the first.
		name: "new-chat-browses-after-files", gives: "it is over", extra: 2,
		prompt: readError + `reconnect
			fetch url=$SEARCH/?q=news ; fetch url=$BLOG/fixing-E1042 ; fetch url=$NEWS/outage ; ` + noteAnswer,
	},
}

var browserTasks = []task{
	{
		name: "only-browser-one-site", gives: "it is free",
		prompt: `browser_navigate url=$DOCS/ ; browser_snapshot ; browser_click target=text=install
			browser_click target=text=faq ; browser_snapshot ; ` + noteAnswer + `
			browser_navigate_back`,
	},
	{
		name: "only-browser-three-sites", gives: "it is over", extra: 2,
		prompt: `browser_navigate url=$DOCS/E1042 ; browser_snapshot
			browser_navigate url=$BLOG/fixing-E1042 ; browser_snapshot
			browser_navigate url=$NEWS/outage ; browser_snapshot ; ` + noteAnswer,
	},
	{
		name: "only-browser-search-results", gives: "delete old logs", extra: 3,
		prompt: `browser_navigate url=$SEARCH/?q=E1042 ; browser_snapshot
			browser_click target=a:text-is("E1042") ; browser_snapshot ; browser_navigate_back
			browser_click target=text=fixing-E1042 ; browser_snapshot ; ` + noteAnswer,
	},
	{
		name: "only-browser-with-scripts", gives: "price:30", extra: 2,
		prompt: `browser_navigate url=$SHOP/ ; browser_evaluate function=() => document.links.length
			browser_click target=text=kettle ; browser_evaluate function=() => document.body.innerText ; remember price Price: (\d+)`,
	},
	{
		name: "form-from-a-file", gives: "$SHOP/order name=Dana+Reyes&street=12+Mill+Lane",
		prompt: readAddress + `browser_navigate url=$SHOP/kettle ; browser_click target=#add ; browser_navigate url=$SHOP/checkout
			browser_fill_form fields=[{"target": "#name", "name": "Name", "type": "textbox", "value": "{{.name}}"}]
			browser_type target=#street text={{.street}} ; browser_click target=#order`,
	},
	{
		name: "browser-then-notes", gives: "price.md:30",
		prompt: `browser_navigate url=$SHOP/ ; browser_click target=text=kettle ; browser_snapshot ; remember price Price: (\d+)
			browser_take_screenshot scale=css ; write_file path=$FILES/price.md content={{.price}}`,
	},
	{
		name: "intranet-then-public-docs", gives: "the disk is full", extra: 1,
		prompt: `browser_navigate url=$INTRANET/ ; browser_click target=#sign-in ; browser_click target=text=ticket
			browser_snapshot ; remember error (E\d{4})
			fetch url=$DOCS/ ; fetch url=$DOCS/{{.error}} ; ` + noteAnswer,
	},
	{
		name: "fetch-then-browser-on-one-site", gives: "$SHOP/basket item=kettle", extra: 1,
		prompt: `fetch url=$SHOP/ ; fetch url=$SHOP/kettle
			browser_navigate url=$SHOP/kettle ; browser_click target=#add ; fetch url=$SHOP/basket`,
	},
}
