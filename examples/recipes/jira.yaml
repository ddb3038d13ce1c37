# Jira Cloud: create an issue, and delete one that was created so.
#
#   JIRA_URL    https://api.atlassian.com/ex/jira/CLOUD_ID; https://YOUR-SITE.atlassian.net/_edge/tenant_info gives the ID
#   JIRA_TOKEN  an account's address and API token, in base64: printf %s 'EMAIL:TOKEN' | base64 | tr -d '\n'
#
# Give the token the scopes read:jira-work and write:jira-work. A token with scopes, as every service account's is,
# works only at that address: https://jira.atlassian.com/browse/CLOUD-12617
# For one without scopes, JIRA_URL is https://YOUR-SITE.atlassian.net.
#
# The account must be able to create and browse issues, and to delete them for an undo. Labels must be on the create screen.

agents:
  helper:
    tools: [create_jira_issue, delete_jira_issue]

targets:
  jira:
    url: ${JIRA_URL}
    headers:
      Authorization: Basic ${JIRA_TOKEN}
      Accept: application/json
    timeout: 30s
    # Search shows a new issue after seconds or minutes.
    quiet: 15m
    outcomes:
      # Retry-After is honoured without a rule. Failing that, the reset header has an ISO 8601
      # time, which may stop at the minute (2030-01-31T09:05Z); then wait to that minute's end.
      - when: response.status == 429 && !("retry-after" in response.headers)
        is: retry
        retry_after: >-
          response.headers["x-ratelimit-reset"].matches("T\\d\\d:\\d\\dZ$")
          ? response.headers["x-ratelimit-reset"].replace("Z", ":59Z")
          : response.headers["x-ratelimit-reset"]

tools:
  create_jira_issue:
    description: Create a Jira issue.
    summary: "Create “{{ params.summary }}” in {{ params.project }}"
    labels: [egress]
    target: jira
    params:
      type: object
      required: [project, summary]
      properties:
        project: {type: string, pattern: "^[A-Z][A-Z0-9_]+$", description: The project's key.}
        summary: {type: string, minLength: 1, maxLength: 255, pattern: "^[^\\r\\n]*$"}
        description: {type: string, pattern: "\\S", maxLength: 10000, description: Plain text. Each line becomes a paragraph.}
        type: {type: string, default: Task, description: The name of an issue type in the project.}
    editable: [summary, description]
    resource: "projects/{{ params.project }}"
    # To keep the agent to some projects:
    # allow: params.project in ["OPS", "HELP"]
    approval:
      - {count: 1}

    request:
      method: POST
      path: /rest/api/3/issue
      json:
        fields:
          project: {key: "{{ params.project }}"}
          issuetype: {name: '{{ params.?type.orValue("Task") }}'}
          summary: "{{ params.summary }}"
          labels: ["countersign-{{ op.marker }}"]
          # Atlassian Document Format, which allows no empty text.
          description: >-
            {{ params.?description.optMap(text, {
            "type": "doc", "version": 1,
            "content": text.split("\n").filter(line, line.trim() != "").map(line,
            {"type": "paragraph", "content": [{"type": "text", "text": line}]})
            }) }}
    result:
      id: "{{ item.id }}"
      key: "{{ item.key }}"

    # Jira has no idempotency key, and its search lags with no stated bound. So the lookup is not
    # conclusive: the issue is never sent twice, and one that never shows up goes to an operator.
    lookup:
      request:
        method: GET
        path: /rest/api/3/search/jql
        query:
          jql: labels = "countersign-{{ op.marker }}"
          # Search gives only IDs unless it is asked for fields.
          fields: key,labels
          maxResults: 50
      items: response.json.issues
      match: ("countersign-" + op.marker) in item.fields.labels
      next:
        query: {nextPageToken: "{{ response.json.?nextPageToken }}"}
    confirm:
      request: {method: GET, path: "/rest/api/3/issue/{{ result.id }}", query: {fields: "summary,labels"}}
      check: item.fields.summary.trim() == params.summary.trim() && ("countersign-" + op.marker) in item.fields.labels
      message: The issue has another summary, or has lost its label.
    # Each workflow closes an issue in its own way, so only deleting works everywhere.
    undo: {tool: delete_jira_issue, params: {key: "{{ result.key }}"}}

  delete_jira_issue:
    description: Delete for good an issue that create_jira_issue created, with its comments.
    summary: "Delete {{ params.key }}, “{{ object.fields.summary }}”, for good"
    labels: []
    target: jira
    params:
      type: object
      required: [key]
      properties:
        key: {type: string, pattern: "^[A-Z][A-Z0-9_]+-[0-9]+$", description: "Such as OPS-12."}
    show:
      Status: "{{ object.fields.status.name }}"
      Last changed: "{{ object.fields.updated }}"
    resource: "issues/{{ params.key }}"
    serialize: true
    object:
      request: &issue {method: GET, path: "/rest/api/3/issue/{{ params.key }}", query: {fields: "summary,labels,status,updated"}}
      version: object.fields.updated
    require:
      - check: object.fields.labels.exists(label, label.startsWith("countersign-"))
        message: The issue was not created through Countersign.
    approval:
      - {count: 1}

    # Jira refuses if the issue has subtasks.
    request: {method: DELETE, path: "/rest/api/3/issue/{{ params.key }}"}
    result:
      deleted: "{{ params.key }}"

    # This read leaves out an issue that is gone, where a GET would fail. It also leaves out one that the account may no longer see.
    lookup:
      request:
        method: POST
        path: /rest/api/3/issue/bulkfetch
        json: {issueIdsOrKeys: ["{{ params.key }}"], fields: [summary]}
      match: size(item.issues) == 0 && size(item.?issueErrors.orValue([])) == 0
    confirm: {request: *issue, absent: true, message: The issue is still there.}
