# Zendesk: create a ticket, and update one without overwriting someone else's change.
#
#   ZENDESK_URL            https://YOUR-SUBDOMAIN.zendesk.com
#   ZENDESK_CLIENT_ID      the identifier of a confidential OAuth client
#   ZENDESK_CLIENT_SECRET  its secret
#
# Zendesk's access tokens expire, so Countersign fetches its own:
# https://developer.zendesk.com/documentation/api-basics/authentication/oauth-migration/
# If you have a token that does not, drop `oauth2` and add the header Authorization: Bearer ${ZENDESK_TOKEN}.

agents:
  helper:
    tools: [create_zendesk_ticket, update_zendesk_ticket]

targets:
  zendesk:
    url: ${ZENDESK_URL}
    oauth2:
      token_url: ${ZENDESK_URL}/oauth/tokens
      client_id: ${ZENDESK_CLIENT_ID}
      client_secret: ${ZENDESK_CLIENT_SECRET}
      scopes: [read, "tickets:write"]   # tickets:read does not cover a ticket's audits
    headers:
      Accept: application/json
    timeout: 30s
    # A page of audits holds whole comments.
    max_response: 8MiB

tools:
  create_zendesk_ticket:
    description: Create a Zendesk ticket. Its body is a public comment, which may be mailed to the requester.
    summary: "Create the ticket “{{ params.subject }}”"
    labels: [egress]
    target: zendesk
    params:
      type: object
      required: [subject, body]
      properties:
        subject: {type: string, minLength: 1, maxLength: 255}
        body: {type: string, minLength: 1, maxLength: 16000}
        priority: {type: string, enum: [low, normal, high, urgent]}
        requester_id: {type: integer, minimum: 1, description: "The user who asks for help, if not the token's own."}
    editable: [subject, body, priority]
    # Zendesk fills in placeholders and Liquid tags, so what it published could differ from what was approved:
    # https://support.zendesk.com/hc/en-us/articles/4408886858138
    require:
      - check: '![params.subject, params.body].exists(text, text.matches("[{][{%]"))'
        message: &placeholder Zendesk would read two opening braces, or a brace and a percent sign, as a placeholder. Write the text without them.
    approval:
      - {count: 1}

    request:
      method: POST
      path: /api/v2/tickets
      json:
        ticket:
          subject: "{{ params.subject }}"
          comment: {body: "{{ params.body }}"}
          priority: "{{ params.?priority }}"
          requester_id: "{{ params.?requester_id }}"
          external_id: "countersign-{{ op.marker }}"
    result:
      id: "{{ item.ticket.id }}"

    # Zendesk honours a key only when it creates a ticket, and for two hours:
    # https://developer.zendesk.com/api-reference/ticketing/introduction/#idempotency
    idempotency: {retention: 2h}
    # An external_id need not be unique. It finds a ticket, and does not prevent a second; if two
    # carry it, operators are told. This lists by it, because search lags.
    lookup:
      request:
        method: GET
        path: /api/v2/tickets
        query: {external_id: "countersign-{{ op.marker }}", "page[size]": 100}
      items: response.json.tickets
      match: item.external_id == "countersign-" + op.marker
      next:
        query:
          "page[after]": '{{ response.json.?meta.?has_more.orValue(false) ? response.json.meta.after_cursor : "" }}'
      result:
        id: "{{ item.id }}"
    # A trigger can change what was asked for.
    confirm:
      request: {method: GET, path: "/api/v2/tickets/{{ result.id }}"}
      check: >-
        item.ticket.subject.trim() == params.subject.trim() &&
        (!has(params.priority) || item.ticket.priority == params.priority) &&
        (!has(params.requester_id) || item.ticket.requester_id == params.requester_id)
      message: The ticket has another subject, priority or requester.
    undo:
      tool: update_zendesk_ticket
      params: {id: "{{ result.id }}", status: solved, comment: This ticket was created by mistake.}

  update_zendesk_ticket:
    description: Comment on a Zendesk ticket, and change its status or priority if you give them.
    summary: >-
      {{ params.?public.orValue(false) ? "Reply in public to" : "Add a private note to" }}
      “{{ object.ticket.subject }}”{{ has(params.status) ? ", and mark it " + params.status : "" }}
    labels: [egress]
    target: zendesk
    params:
      type: object
      required: [id, comment]
      properties:
        id: {type: integer, minimum: 1}
        # It is required because an update that changes nothing leaves no audit to find.
        comment: {type: string, minLength: 1, maxLength: 16000}
        public: {type: boolean, default: false, description: Whether the requester sees the comment.}
        # Not closed, which cannot be undone.
        status: {type: string, enum: [open, pending, hold, solved]}
        priority: {type: string, enum: [low, normal, high, urgent]}
    editable: [comment, public, status, priority]
    show:
      Status now: "{{ object.ticket.status }}"

    resource: "tickets/{{ params.id }}"
    serialize: true
    object:
      request: &ticket {method: GET, path: "/api/v2/tickets/{{ params.id }}"}
      version: object.ticket.updated_at
    require:
      - {check: object.ticket.status != "closed", message: A closed ticket cannot be updated.}
      - {check: '!params.comment.matches("[{][{%]")', message: *placeholder}
    approval:
      - {count: 1}

    request:
      method: PUT
      path: "/api/v2/tickets/{{ params.id }}"
      json:
        ticket:
          # Left to itself, Zendesk may make a comment public.
          comment: {body: "{{ params.comment }}", public: "{{ params.?public.orValue(false) }}"}
          status: "{{ params.?status }}"
          priority: "{{ params.?priority }}"
          # Zendesk answers 409 if the ticket has changed since this time, which is in whole seconds.
          safe_update: true
          updated_stamp: "{{ version }}"
          # This is kept with the update's audit, where the requester does not see it.
          metadata: {countersign: "{{ op.marker }}"}
    outcomes:
      - {when: response.status == 409, is: stale}
    result:
      id: "{{ params.id }}"

    # A miss may allow another send, because the stamp is a second guard: had the first landed, the
    # ticket would have changed, and a person would be asked again. Zendesk states no bound on an audit's lag.
    # https://developer.zendesk.com/documentation/ticketing/managing-tickets/creating-and-updating-tickets/#protecting-against-ticket-update-collisions
    lookup:
      request:
        method: GET
        path: "/api/v2/tickets/{{ params.id }}/audits"
        query: {"page[size]": 100, include_boundary_indicators: true}   # or has_more may be left out
      items: response.json.audits
      match: item.?metadata.?custom.?countersign.orValue("") == op.marker
      conclusive: true
      next:
        query:
          "page[after]": '{{ response.json.meta.has_more ? response.json.meta.after_cursor : "" }}'
    confirm:
      request: *ticket
      check: >-
        (!has(params.status) || item.ticket.status == params.status) &&
        (!has(params.priority) || item.ticket.priority == params.priority)
      message: The ticket has another status or priority.
    # This puts back the status and the priority. The note stays. A public reply cannot be taken back,
    # and this tool cannot make a ticket new again or clear its priority.
    undo:
      when: >-
        !params.?public.orValue(false) && (has(params.status) || has(params.priority)) &&
        (!has(params.status) || object.ticket.status != "new") &&
        (!has(params.priority) || object.ticket.priority != null)
      tool: update_zendesk_ticket
      params:
        id: "{{ params.id }}"
        comment: An earlier change of status or priority is undone.
        status: "{{ params.?status.optMap(asked, object.ticket.status) }}"
        priority: "{{ params.?priority.optMap(asked, object.ticket.priority) }}"
