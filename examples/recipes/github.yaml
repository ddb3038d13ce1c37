# GitHub: open, close and reopen issues in one repository.
#
#   GITHUB_URL    https://api.github.com, or https://HOST/api/v3 for Enterprise Server
#   GITHUB_REPO   OWNER/NAME, as it is now: the redirect from an old name is not followed
#   GITHUB_TOKEN  a token that may read and write the repository's issues

agents:
  helper:
    tools: [create_issue, close_issue, reopen_issue]

targets:
  github:
    url: ${GITHUB_URL}/repos/${GITHUB_REPO}
    headers:
      Authorization: "Bearer ${GITHUB_TOKEN}"
      Accept: application/vnd.github+json
      X-GitHub-Api-Version: "2022-11-28"
    timeout: 15s
    quiet: 10m           # even the list can lag by minutes
    concurrency: 1       # parallel requests trip the secondary rate limit
    max_response: 16MiB  # a list holds every body in full
    # GitHub throttles with 403 as well as 429. Any other 403 is a refusal.
    outcomes:
      - when: response.status in [403, 429] && response.headers[?"x-ratelimit-remaining"].orValue("") == "0"
        is: retry
        retry_after: timestamp(int(response.headers["x-ratelimit-reset"]))
      - when: response.status in [403, 429] && "retry-after" in response.headers
        is: retry
      - when: response.status == 429 || response.status == 403 && response.?text.orValue("").contains("rate limit")
        is: retry
        retry_after: duration("1m")

# GitHub has no idempotency keys. Each write needs one approver.
tools:
  create_issue:
    description: Open an issue.
    summary: "Open “{{ params.title }}”"
    labels: [egress]
    target: github
    params:
      type: object
      required: [title]
      properties:
        title: {type: string, pattern: '\S', maxLength: 256}
        body: {type: string, maxLength: 20000, description: Markdown.}
    editable: [title, body]
    budget: &budget {deadline: 2h}   # a spent rate limit can take an hour to reset
    # The marker goes in the body, where Markdown hides it. GitHub may drop a label without a word.
    request:
      method: POST
      path: /issues
      json:
        title: "{{ params.title }}"
        body: "{{ params.?body.orValue('') }}\n\n<!-- {{ op.marker }} -->"
    result: {number: "{{ item.number }}", url: "{{ item.html_url }}"}
    # The lag has no documented bound, so a miss is not conclusive.
    lookup:
      request:
        method: GET
        path: /issues
        query:
          state: all
          per_page: 100
          since: "{{ timestamp(int(op.created_at) - 600) }}"   # whole seconds; allows for clocks that differ
      items: response.json
      # The rows include pull requests, and an empty body is null.
      match: '!has(item.pull_request) && item.body != null && item.body.contains(op.marker)'
      # GitHub's links lead to /repositories/ID, outside this target, so take only the page's number.
      next:
        query:
          page: >-
            {{ response.headers[?'link'].orValue('').split(',').filter(link, link.contains('rel="next"'))
            .map(link, link.replace('?', '&').replace('>', '&').split('&page=')[1].split('&')[0]).join() }}
    confirm:
      request: {method: GET, path: "/issues/{{ result.number }}"}
      check: item.title == params.title.trim() && item.body != null && item.body.contains(op.marker)
      message: The issue has another title, or has lost its marker.
    undo: {tool: close_issue, params: {number: "{{ result.number }}", reason: not_planned}}

  close_issue:
    description: Close an open issue.
    summary: "Close issue {{ params.number }}, “{{ object.title }}”"
    labels: []
    target: github
    params:
      type: object
      required: [number]
      properties:
        number: {type: integer, minimum: 1}
        reason: {type: string, enum: [completed, not_planned], default: completed}
    editable: [reason]
    budget: *budget
    resource: "issues/{{ params.number }}"
    serialize: true
    # GitHub has no conditional update: an edit between our last read and the write goes unnoticed.
    object: &issue
      request: &read {method: GET, path: "/issues/{{ params.number }}"}
      version: [object.title, object.body, object.state]
    require:
      - &not_a_pull_request   # they share their numbers and addresses with issues
        check: "!has(object.pull_request)"
        message: That number is a pull request.
      - {check: object.state == "open", message: The issue is not open.}
    request:
      method: PATCH
      path: "/issues/{{ params.number }}"
      json: {state: closed, state_reason: "{{ params.?reason.orValue('completed') }}"}
    result: &state {number: "{{ item.number }}", state: "{{ item.state }}", url: "{{ item.html_url }}"}
    # There is nowhere to put a marker. A hit shows that the issue is closed, not who closed it.
    lookup:
      request: *read
      match: item.state == "closed"
    confirm: {request: *read, check: item.state == "closed", message: The issue is still open.}
    undo: {tool: reopen_issue, params: {number: "{{ params.number }}"}}

  reopen_issue:
    description: Reopen a closed issue.
    summary: "Reopen issue {{ params.number }}, “{{ object.title }}”"
    labels: []
    target: github
    params: {type: object, required: [number], properties: {number: {type: integer, minimum: 1}}}
    budget: *budget
    resource: "issues/{{ params.number }}"
    serialize: true
    object: *issue
    require:
      - *not_a_pull_request
      - {check: object.state == "closed", message: The issue is not closed.}
    request:
      method: PATCH
      path: "/issues/{{ params.number }}"
      json: {state: open}
    result: *state
    lookup:
      request: *read
      match: item.state == "open"
    confirm: {request: *read, check: item.state == "open", message: The issue is still closed.}
    undo:
      tool: close_issue
      params: {number: "{{ params.number }}", reason: "{{ object.?state_reason.orValue('') == 'not_planned' ? 'not_planned' : 'completed' }}"}
