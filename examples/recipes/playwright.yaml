# The Playwright MCP server: a browser, with one page for each conversation. It needs Node.js.
#
#   BROWSER_PATH  Chromium's or Chrome's program, as an absolute path

# What the server calls itself. `countersign import mcp` knows it by that, and draws on this recipe.
x-server: Playwright

# Strangers write pages, and the browser may be signed in to yours. An import adds these labels to every tool that
# a pattern matches, whether or not it is listed below.
x-labels:
  "*": &replies [untrusted, private]
  # The server calls these reads, but they put the agent's text or CSS into the page, and CSS can load an address.
  browser_highlight: &all [untrusted, private, egress]
  browser_video_chapter: *all
  browser_video_show_actions: *all
  # A page can notice which of its elements these look at.
  browser_verify_*: *all
  browser_generate_locator: *all

x-types:
  - &text {type: string}
  - &flag {type: boolean}
  - &texts {type: array, items: {type: string}}
  - &target {type: string, description: "An element's ref in the snapshot, or a selector that only it matches."}
  - &fields
    type: array
    items:
      type: object
      required: [target, name, type, value]
      properties: {target: *target, element: *text, name: *text, type: {enum: [textbox, checkbox, radio, combobox, slider]}, value: *text}

# An approver is shown the element as the page has it, and not as the agent describes it. If the page's address or the
# element's name changes before the send, they are asked again. A snapshot would not do for this read: one of an element
# voids the agent's other refs, and one of the page hides changes from the agent's next reply.
x-reads:
  # This gives four texts: the page's address, that address in short, the element or else the one in focus, and the
  # page's address again, or * if the element leads elsewhere or is in another host's frame.
  # It runs in the server, since a page can forge all that browser_evaluate gives. A page must not learn which element
  # is meant, or it could use its elements as letters before anyone approves. Of Playwright's calls, only count() and
  # isVisible() give it no sign. The agent's targets enter the code only as base64.
  - &describe
    tool: browser_run_code_unsafe
    arguments:
      code: |-
        async page => {
          const targets = {{ [params].map(given, [?given.?target] + given.?fields.orValue([]).map(f, f.target))[0]
            .map(target, base64.encode(bytes(target))) }};
          const here = new URL(page.url());
          const has = async (element, path) => await element.locator("xpath=" + path).count() > 0;

          // A locator that matches two elements is refused, with a line for each: 2) <a id="x">Text</a> aka getByRole(…)
          const lookAt = async element => {
            const refusal = await element.or(page.locator("html")).isVisible().then(() => "", error => error.message);
            const [, attributes = "", text = "", locator = ""] =
              refusal.match(/^\s*2\) <[\w-]+(.*?)(?:\/>|>([^>]*)<\/[\w-]+>) aka (.*)$/m) ?? [];
            const attribute = name => attributes.match(new RegExp(` ${name}="([^"]*)"`))?.[1];
            const lastCall = locator.match(/.*(getBy\w+\(.*)/)?.[1] ?? "";
            const name = lastCall.match(/(?:name: |By(?:Text|Label|AltText|Title)\()'((?:\\.|[^'])*)'/)?.[1];
            return {attribute, text: text == "…" ? "" : text, name: name?.replace(/\\(.)/g, "$1")};
          };
          const kinds = {
            "page": "self::body",
            "password field": "self::input[@type='password']",
            "link": "self::a",
            "button": "self::button | self::input[@type='button' or @type='submit' or @type='reset']",
            "checkbox": "self::input[@type='checkbox']",
            "radio": "self::input[@type='radio']",
            "field": "self::input | self::textarea | self::select | ancestor-or-self::*[@contenteditable]",
            "element": "self::*",
          };
          const nameOf = async element => {
            let kind;
            for (kind in kinds) if (await has(element, kinds[kind])) break;
            if (kind == "page") return "the page";
            const {attribute, text, name} = await lookAt(element);
            const isField = kind.endsWith("field");
            const inner = element.locator("xpath=descendant::*[text()[normalize-space()]]").first();
            const names = [attribute("aria-label"), !isField && text, name, attribute(isField ? "placeholder" : "value"),
              !isField && (await lookAt(inner)).text, ...["alt", "title", "name", "id"].map(attribute)];
            const first = names.map(name => (name || "").replace(/\s+/g, " ").trim().slice(0, 80)).find(Boolean);
            const role = kind == "password field" ? kind : attribute("role") || kind;
            return "the " + role.slice(0, 20) + (first ? " “" + first + "”" : " with no name");
          };

          // A browser reads a backslash as a slash, and drops white space.
          const leaves = attribute => {
            const link = `translate(@${attribute}, '\\ \t\n\r', '/')`;
            const starts = [here.origin.replace(/'/g, "") + "/", "#", "?", "javascript:"];
            const stays = [...starts.map(start => `starts-with(concat(${link}, '/'), '${start}')`),
              `starts-with(${link}, '/') and not(starts-with(${link}, '//'))`,
              `not(contains(${link}, ':') or contains(${link}, '//'))`];
            return `[not(${stays.join(" or ")})]`;
          };
          // A field may belong to a form that it is not inside.
          const forms = "(ancestor::form | ancestor-or-self::*[@form or @for]/ancestor::html//form)";
          const ways = {
            href: "(ancestor-or-self::a | ancestor-or-self::area | ancestor::html/head/base)",
            action: forms,
            formaction: `(${forms}//* | self::*)`,
          };
          const isElsewhere = frame => !frame.url().startsWith("about:") && !frame.url().startsWith(here.origin + "/");
          const wayOutOf = async (element, selector) => {
            for (const attribute in ways) {
              const way = element.locator("xpath=" + ways[attribute] + leaves(attribute)).first();
              if (await way.count() == 0) continue;
              const link = (await lookAt(way)).attribute(attribute) ?? "";
              return ` (leads to ${URL.canParse(link) && new URL(link).host || "another place"})`;
            }
            const isFramed = /internal:/.test(selector) || await has(element, "self::iframe") ||
              await page.locator("html").locator(selector).count() == 0;
            return isFramed && page.frames().some(isElsewhere) ? " (in a frame)" : "";
          };

          const selectors = targets.map(encoded => Buffer.from(encoded, "base64").toString())
            .map(target => /^(f\d+)?e\d+$/.test(target) ? "aria-ref=" + target : target);
          if (selectors.length == 0) {
            const hasFocus = await page.locator(":focus").count() > 0;
            selectors.push(hasFocus ? ":focus >> nth=-1" : "body >> nth=0");
          }
          let wayOut = "";
          for (const selector of selectors) {
            if (await page.locator(selector).count() != 1) throw new Error("The target is not one element.");
            wayOut ||= await wayOutOf(page.locator(selector), selector);
          }
          const isFocusFramed = targets.length == 0 && page.frames().some(isElsewhere) &&
            await page.evaluate(() => document.activeElement.localName == "iframe");
          wayOut ||= isFocusFramed ? " (in a frame)" : "";
          const words = await nameOf(page.locator(selectors[0])) + wayOut;
          const texts = [here.href, (here.host + here.pathname).slice(0, 80) || "-", words, wayOut ? "*" : here.href];
          return texts.map(text => text.replace(/["\\]/g, "'"));
        }
  # The reply has them as a JSON list, with no quotation marks inside.
  - &element
    call: *describe
    version:
      - &address response.text.split('"')[1]
      - &shortAddress response.text.split('"')[3]
      - response.text.split('"')[5]
      - &otherAddress response.text.split('"')[7]
    absent: response.is_error
  - &page {call: *describe, version: [*address, *shortAddress], absent: response.is_error}
  - &pageAndElement ["{{ version[0] }}", "{{ version[3] }}"]
  - &where {Page: "{{ object == null ? 'It could not be read.' : version[0] }}"}

# A tool that takes one step gives these errors before it. One that takes several may have taken some.
x-outcomes: &oneStep
  - when: >-
      response.is_error && response.text.matches('^### Error\n(Invalid arguments for tool |Error: (' +
      '".*" (does not match any elements|is not a valid target)|Ref \\S+ not found in |Tab \\d+ not found|' +
      'Tool "\\w+" does not handle the modal state|The tool "\\w+" can only be used when |Access to ".*" protocol is blocked|' +
      '\\S+ Error: (strict mode violation|Element is not an? <)))')
    is: refused

agents:
  helper: {tools: ["browser_*"]}

targets:
  browser:
    # The rules here read this release's messages. Check them when you raise it.
    mcp: {command: [npx, -y, "@playwright/mcp@0.0.88", --headless, --isolated, --executable-path, "${BROWSER_PATH}"]}
    # A timeout or a broken connection in an error is the page's. The server has answered, and no operator could learn more.
    outcomes:
      - {when: response.is_error, is: errored}

# No write has a lookup, since no state of a page shows that a click was made. Each write needs one approver.
tools:
  browser_navigate:
    description: Open an address.
    summary: "Open {{ params.url }}"
    labels: *all
    egress_to: ["{{ params.url }}"]
    target: browser
    params: {type: object, required: [url], properties: {url: *text}}
    call: {tool: browser_navigate, arguments: {url: "{{ params.url }}"}}
    outcomes: *oneStep

  browser_navigate_back:
    description: Go back to the previous page.
    summary: "Go back{{ object == null ? '' : ' from ' + version[1] }}"
    labels: *all
    egress_to: ["{{ version[0] }}"]
    target: browser
    params: {type: object}
    call: {tool: browser_navigate_back}
    object: *page
    show: *where
    outcomes: *oneStep

  browser_click:
    description: Click an element.
    summary: >-
      {{ params.?doubleClick.orValue(false) ? 'Double-click' : params.?button.orValue('') == 'right' ? 'Right-click' : 'Click' }}
      {{ object == null ? params.target + ', which could not be read on the page' : version[2] + ' on ' + version[1] }}
    labels: *all
    egress_to: *pageAndElement
    target: browser
    params:
      type: object
      required: [target]
      properties: {target: *target, element: *text, doubleClick: *flag, button: {enum: [left, right, middle]}, modifiers: *texts}
    call:
      tool: browser_click
      arguments: {target: "{{ params.target }}", element: "{{ params.?element }}", doubleClick: "{{ params.?doubleClick }}",
                  button: "{{ params.?button }}", modifiers: "{{ params.?modifiers }}"}
    object: *element
    show: *where
    outcomes: *oneStep

  browser_hover:
    description: Move the pointer over an element.
    summary: "Point at {{ object == null ? params.target + ', which could not be read on the page' : version[2] + ' on ' + version[1] }}"
    labels: *all
    egress_to: *pageAndElement
    target: browser
    params: {type: object, required: [target], properties: {target: *target, element: *text}}
    call: {tool: browser_hover, arguments: {target: "{{ params.target }}", element: "{{ params.?element }}"}}
    object: *element
    show: *where
    outcomes: *oneStep

  browser_type:
    description: Type text into a field.
    summary: >-
      In {{ object == null ? params.target + ', which could not be read on the page' : version[2] + ' on ' + version[1] }},
      type {{ object == null || version[2].startsWith('the password field') ? 'a text' : '“' + params.text + '”' }}{{
      params.?submit.orValue(false) ? ', and submit' : '' }}
    labels: *all
    egress_to: *pageAndElement
    target: browser
    params:
      type: object
      required: [target, text]
      properties: {target: *target, element: *text, text: *text, submit: *flag, slowly: *flag}
    call:
      tool: browser_type
      arguments: {target: "{{ params.target }}", element: "{{ params.?element }}", text: "{{ params.text }}",
                  submit: "{{ params.?submit }}", slowly: "{{ params.?slowly }}"}
    editable: [text]
    object: *element
    show: *where
    outcomes: *oneStep

  browser_select_option:
    description: Choose options in a list.
    summary: >-
      In {{ object == null ? params.target + ', which could not be read on the page' : version[2] + ' on ' + version[1] }},
      choose “{{ params.values.join('”, “') }}”
    labels: *all
    egress_to: *pageAndElement
    target: browser
    params: {type: object, required: [target, values], properties: {target: *target, element: *text, values: *texts}}
    call:
      tool: browser_select_option
      arguments: {target: "{{ params.target }}", element: "{{ params.?element }}", values: "{{ params.values }}"}
    object: *element
    show: *where
    outcomes: *oneStep

  browser_press_key:
    description: Press a key, such as Enter.
    summary: "Press {{ params.key }}{{ object == null ? '' : ' in ' + version[2] + ' on ' + version[1] }}"
    labels: *all
    egress_to: *pageAndElement
    target: browser
    params: {type: object, required: [key], properties: {key: *text}}
    call: {tool: browser_press_key, arguments: {key: "{{ params.key }}"}}
    object: *element
    show: *where
    outcomes: *oneStep

  browser_fill_form:
    description: Fill in several fields.
    summary: "Fill in {{ params.fields.map(f, f.name).join(', ') }}{{ object == null ? '' : ' on ' + version[1] }}"
    labels: *all
    egress_to: ["{{ version[0] }}", "{{ version[2] }}"]
    target: browser
    params: {type: object, required: [fields], properties: {fields: *fields}}
    call: {tool: browser_fill_form, arguments: {fields: "{{ params.fields }}"}}
    object: {call: *describe, version: [*address, *shortAddress, *otherAddress], absent: response.is_error}
    show: *where

  browser_evaluate:
    description: Run a JavaScript function in the page, or on an element.
    summary: "Run JavaScript{{ object == null ? '' : ' on ' + version[1] }}: {{ params.function }}"
    labels: *all
    egress_to: ["{{ version[0] }}", "*"]
    target: browser
    params:
      type: object
      required: [function]
      properties: {function: *text, target: *target, element: *text, filename: *text, format: {enum: [json, string, default]}}
    call:
      tool: browser_evaluate
      arguments: {function: "{{ params.function }}", target: "{{ params.?target }}", element: "{{ params.?element }}",
                  filename: "{{ params.?filename }}", format: "{{ params.?format }}"}
    object: *page
    show: *where
    display: {function: code}

  browser_handle_dialog:
    description: Accept or dismiss the page's dialog.
    summary: "{{ params.accept ? 'Accept' : 'Dismiss' }} {{ version[0] }}"
    labels: *all
    egress_to: ["{{ version[1] }}"]
    target: browser
    params: {type: object, required: [accept], properties: {accept: *flag, promptText: *text}}
    call: {tool: browser_handle_dialog, arguments: {accept: "{{ params.accept }}", promptText: "{{ params.?promptText }}"}}
    object:
      call: {tool: browser_tabs, arguments: {action: list}}
      version:
        - >-
          response.text.split("\n").filter(line, line.startsWith('- ["') && line.contains("]: can be handled"))
          .map(line, "the " + line.substring(3, line.lastIndexOf("]: can be handled")))[?0]
          .orValue("a dialog, though none is open")
        # The page's address, from a line such as "- 0: (current) [title](address)". A title may imitate that.
        - >-
          response.text.split("\n").filter(line, line.matches(r"^- \d+: \(current\) ")).map(line, line.split("]("))
          .map(parts, size(parts) == 2 ? parts[1].substring(0, parts[1].lastIndexOf(")")) : "*")[?0].orValue("*")
    outcomes: *oneStep

  browser_file_upload:
    description: Give files to the page's open file chooser, or cancel it with none.
    summary: "{{ size(params.?paths.orValue([])) == 0 ? 'Cancel the upload' : 'Upload ' + params.paths.join(', ') }}"
    labels: *all
    egress_to: ["*"]   # no page can be read while its chooser is open
    target: browser
    params: {type: object, properties: {paths: *texts}}
    call: {tool: browser_file_upload, arguments: {paths: "{{ params.?paths }}"}}
    outcomes: *oneStep

  browser_tabs:
    description: List, open, close or select tabs.
    summary: >-
      {{ {'list': 'List the tabs', 'new': 'Open ' + params.?url.orValue('a blank page') + ' in a new tab'}[?params.action].orValue(
      (params.action == 'close' ? 'Close ' : 'Switch to ') + (has(params.index) ? 'tab ' + string(params.index) : 'the current tab')) }}
    labels: *all
    # A page notices that its tab is chosen or closed, so tabs could serve as letters.
    egress_to: ["{{ params.action == 'list' ? '' : params.action == 'new' ? params.?url.orValue('') : version }}"]
    target: browser
    params:
      type: object
      required: [action]
      properties: {action: {enum: [list, new, close, select]}, index: {type: number}, url: *text, isolatedContext: *text}
    call:
      tool: browser_tabs
      arguments: {action: "{{ params.action }}", index: "{{ params.?index }}", url: "{{ params.?url }}",
                  isolatedContext: "{{ params.?isolatedContext }}"}
    read_when: params.action == "list"
    object:
      call: {tool: browser_tabs, arguments: {action: list}}
      # That tab's address, from a line such as "- 0: (current) [title](address)". A title may imitate that.
      version: >-
        response.text.split("\n").filter(line, params.action != "new" &&
        line.matches(has(params.index) ? "^- " + string(params.index) + ": " : r"^- \d+: \(current\) "))
        .map(line, line.split("](")).map(parts, size(parts) == 2 ? parts[1].substring(0, parts[1].lastIndexOf(")")) : "*")
        [?0].orValue("*")
    outcomes: *oneStep

  browser_resize:
    description: Change the size of the window.
    summary: "Resize the window to {{ params.width }} by {{ params.height }}"
    labels: *all
    egress_to: ["{{ version[0] }}"]
    target: browser
    params: {type: object, required: [width, height], properties: {width: {type: number}, height: {type: number}}}
    call: {tool: browser_resize, arguments: {width: "{{ params.width }}", height: "{{ params.height }}"}}
    object: *page
    show: *where
    outcomes: *oneStep

  browser_close:
    description: Close the browser, with all its tabs.
    summary: Close the browser
    labels: *replies
    target: browser
    params: {type: object}
    call: {tool: browser_close}

  # A page can notice which of its elements a read looks at, so a read that names one is a way out.
  browser_snapshot:
    description: Read the page, or one element, with a ref for each element.
    kind: read
    labels: *all
    egress_to: &ifOfAnElement ["{{ has(params.target) ? '*' : '' }}"]
    target: browser
    params: {type: object, properties: {target: *target}}
    call: {tool: browser_snapshot, arguments: {target: "{{ params.?target }}"}}

  browser_take_screenshot:
    description: Take a picture of the page, or of one element.
    kind: read
    labels: *all
    egress_to: *ifOfAnElement
    target: browser
    params: {type: object, required: [scale], properties: {scale: {enum: [css, device]}, fullPage: *flag, target: *target}}
    call:
      tool: browser_take_screenshot
      arguments: {scale: "{{ params.scale }}", fullPage: "{{ params.?fullPage }}", target: "{{ params.?target }}"}

  browser_wait_for:
    description: Wait for some seconds, or for a text to come or go.
    kind: read
    labels: *replies
    target: browser
    params: {type: object, properties: {time: {type: number}, text: *text, textGone: *text}}
    call:
      tool: browser_wait_for
      arguments: {time: "{{ params.?time }}", text: "{{ params.?text }}", textGone: "{{ params.?textGone }}"}
