# Gitea: open, comment on, attach files to and close issues in one repository.
#
#   GITEA_URL    Gitea's address as its ROOT_URL has it: https://gitea.example.com
#   GITEA_REPO   OWNER/NAME
#   GITEA_TOKEN  an access token with the scope write:issue

agents:
  helper:
    tools: [create_issue, comment_on_issue, close_issue, reopen_issue, delete_comment, attach_file, delete_attachment]

targets:
  gitea:
    url: ${GITEA_URL}/api/v1/repos/${GITEA_REPO}
    headers: {Authorization: "token ${GITEA_TOKEN}"}
    timeout: 30s
    quiet: 5m
    max_response: 8MiB   # a list holds every body in full
    outcomes:
      - {when: response.status == 423, is: refused, message: The repository is archived.}

# Gitea has no idempotency keys. Each write needs one approver.
tools:
  create_issue:
    description: Open an issue.
    summary: "Open “{{ params.title }}”"
    labels: [egress]
    target: gitea
    params:
      type: object
      required: [title]
      properties:
        title: {type: string, pattern: '\S', maxLength: 255}
        body: {type: string, maxLength: 20000, description: Markdown.}
    editable: [title, body]
    # Gitea can answer 412 or 500 after storing the issue, so both stay unknown.
    request:
      method: POST
      path: /issues
      json:
        title: "{{ params.title }}"
        body: "{{ params.?body.orValue('') }}\n\n<!-- {{ op.marker }} -->"   # Markdown hides the marker
    result: {number: "{{ item.number }}", url: "{{ item.html_url }}"}
    # The list reads Gitea's database, while a search (q=) reads an index that lags.
    lookup:
      request:
        method: GET
        path: /issues
        query:
          state: all
          type: issues
          limit: 50
          since: "{{ op.created_at - duration('10m') }}"   # allows for clocks that differ
      items: response.json
      match: item.body.contains(op.marker)
      # If nobody deletes issues or edits markers out, let a miss allow another send:
      # conclusive: true
    confirm:
      request: {method: GET, path: "/issues/{{ result.number }}"}
      check: item.title == params.title.trim() && item.body.contains(op.marker)
      message: The issue has another title, or has lost its marker.
    undo: {tool: close_issue, params: {number: "{{ result.number }}"}}

  comment_on_issue:
    description: Add a comment to an issue.
    summary: "Comment on issue {{ params.number }}, “{{ object.title }}”"
    labels: [egress]
    target: gitea
    params:
      type: object
      required: [number, body]
      properties:
        number: {type: integer, minimum: 1}
        body: {type: string, minLength: 1, maxLength: 20000, description: Markdown.}
    editable: [body]
    resource: "issues/{{ params.number }}"
    # An approval holds only while the issue reads as it did.
    object: &issue
      request: &read {method: GET, path: "/issues/{{ params.number }}"}
      version: [response.json.title, response.json.body, response.json.state]
    require:
      - &not_a_pull_request   # they share their numbers and addresses with issues
        check: object.?pull_request.orValue(null) == null
        message: That number is a pull request.
    request:
      method: POST
      path: "/issues/{{ params.number }}/comments"
      json:
        body: "{{ params.body }}\n\n<!-- {{ op.marker }} -->"
    result: {comment: "{{ item.id }}", url: "{{ item.html_url }}"}
    lookup:
      request:
        method: GET
        path: "/issues/{{ params.number }}/comments"
        query: {since: "{{ op.created_at - duration('10m') }}"}
      items: response.json
      match: item.body.contains(op.marker)
    confirm:
      request: {method: GET, path: "/issues/comments/{{ result.comment }}"}
      check: item.body.startsWith(params.body)
      message: The comment has another text.
    undo: {tool: delete_comment, params: {number: "{{ params.number }}", comment: "{{ result.comment }}"}}

  close_issue:
    description: Close an open issue.
    summary: "Close issue {{ params.number }}, “{{ object.title }}”"
    labels: []
    target: gitea
    params: &number
      type: object
      required: [number]
      properties:
        number: {type: integer, minimum: 1}
    resource: "issues/{{ params.number }}"
    serialize: true
    # Gitea has no conditional update: an edit between our last read and the write goes unnoticed.
    object: *issue
    require:
      - *not_a_pull_request
      - {check: object.state == "open", message: The issue is not open.}
    request:
      method: PATCH
      path: "/issues/{{ params.number }}"
      json: {state: closed}
    outcomes:
      - {when: response.status == 412, is: refused, message: The issue depends on others that are still open.}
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
    target: gitea
    params: *number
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
    undo: {tool: close_issue, params: {number: "{{ params.number }}"}}

  delete_comment:
    description: Delete a comment that comment_on_issue added.
    summary: "Delete a comment by {{ object.user.login }} on issue {{ params.number }}"
    labels: []
    target: gitea
    params:
      type: object
      required: [number, comment]
      properties:
        number: {type: integer, minimum: 1}
        comment: {type: integer, minimum: 1, description: The comment's ID.}
    show: {Comment: "{{ object.body }}"}
    resource: "issues/{{ params.number }}"
    object:
      request: &comment {method: GET, path: "/issues/comments/{{ params.comment }}"}
      version: object.body
    require:
      - check: object.issue_url.endsWith("/issues/" + string(params.number))
        message: The comment is not on that issue.
      - check: object.body.matches("<!-- [A-Z0-9]{20,} -->$")
        message: The comment was not added through Countersign.
    request: {method: DELETE, path: "/issues/comments/{{ params.comment }}"}
    result: {deleted: "{{ params.comment }}"}
    # The comment is gone if the whole list lacks it.
    lookup:
      request: {method: GET, path: "/issues/{{ params.number }}/comments"}
      match: size(item) == int(response.headers["x-total-count"]) && !item.exists(comment, comment.id == params.comment)
    confirm: {request: *comment, absent: true, message: The comment is still there.}

  attach_file:
    description: Attach a file to an issue, under a name that none of its attachments has.
    summary: "Attach {{ params.name }} to issue {{ params.number }}, “{{ object.title }}”"
    labels: [egress]
    target: gitea
    params:
      type: object
      required: [number, name, data]
      properties:
        number: {type: integer, minimum: 1}
        name: {type: string, maxLength: 200, pattern: '^[^\s/\\"]([^\r\n\t/\\"]*[^\s/\\"])?$', description: "Such as log.txt. Gitea allows only some endings."}
        data: {type: string, format: byte, minLength: 4, description: "The file's bytes, in base64."}
    resource: "issues/{{ params.number }}"
    serialize: true
    object: *issue
    require:
      - *not_a_pull_request
      - {check: "!object.assets.exists(file, file.name == params.name)", message: The issue has an attachment of that name.}
    request:
      method: POST
      path: "/issues/{{ params.number }}/assets"
      multipart:
        attachment: {filename: "{{ params.name }}", type: application/octet-stream, content: "{{ base64.decode(params.data) }}"}
    result: {attachment: "{{ item.id }}", url: "{{ item.browser_download_url }}"}
    # A marker would change the file or its name. A hit shows that a file of that name and size has appeared.
    lookup:
      request: &attachments {method: GET, path: "/issues/{{ params.number }}/assets"}
      items: response.json
      match: item.name == params.name && item.size == size(base64.decode(params.data))
    confirm:
      request: {method: GET, path: "/issues/{{ params.number }}/assets/{{ result.attachment }}"}
      check: item.name == params.name && item.size == size(base64.decode(params.data))
      message: The attachment has another name or size.
    undo: {tool: delete_attachment, params: {number: "{{ params.number }}", attachment: "{{ result.attachment }}"}}

  delete_attachment:
    description: Delete one of an issue's attachments.
    summary: "Delete {{ object.name }} from issue {{ params.number }}"
    labels: []
    target: gitea
    params:
      type: object
      required: [number, attachment]
      properties:
        number: {type: integer, minimum: 1}
        attachment: {type: integer, minimum: 1, description: The attachment's ID.}
    resource: "issues/{{ params.number }}"
    serialize: true
    object:
      request: &attachment {method: GET, path: "/issues/{{ params.number }}/assets/{{ params.attachment }}"}
      version: [object.name, object.size]
    request: {method: DELETE, path: "/issues/{{ params.number }}/assets/{{ params.attachment }}"}
    result: {deleted: "{{ params.attachment }}"}
    lookup:
      request: *attachments   # It has no pages.
      match: "!item.exists(file, file.id == params.attachment)"
    confirm: {request: *attachment, absent: true, message: The attachment is still there.}
