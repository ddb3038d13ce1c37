# Request Tracker 5: create a ticket, write on one, and change its status.
#
#   RT_URL    RT's address: https://rt.example.com
#   RT_TOKEN  an auth token of a privileged user whose language is English
#
# On its queues, the user needs the rights SeeQueue, CreateTicket, ShowTicket, ShowTicketComments,
# CommentOnTicket, ReplyToTicket and ModifyTicket.

agents:
  helper:
    tools: [create_rt_ticket, comment_on_rt_ticket, set_rt_ticket_status]

targets:
  rt:
    url: ${RT_URL}/REST/2.0
    headers: {Authorization: "token ${RT_TOKEN}"}
    timeout: 30s   # RT sends its mail before it answers
    quiet: 5m

# RT has no idempotency keys, and a list silently leaves out what the user may not see. So no lookup
# is conclusive. Each write needs one approver.
tools:
  create_rt_ticket:
    description: Create a ticket. Its text may be mailed to the requestor.
    summary: "Create “{{ params.subject }}” in {{ params.queue }}"
    labels: [egress]
    target: rt
    params:
      type: object
      required: [queue, subject, body]
      properties:
        queue: {type: string, minLength: 1, description: The queue's name.}
        subject: {type: string, maxLength: 200, pattern: '^\S([^\r\n]*\S)?$'}
        body: &text {type: string, pattern: '\S', maxLength: 20000, description: Plain text.}
        requestor: {type: string, format: email, description: The address of the person who asks for help.}
    editable: [subject, body]
    resource: "queues/{{ params.queue }}"
    # To keep the agent to some queues:
    # allow: params.queue in ["General"]
    request:
      method: POST
      path: /ticket
      json:
        Queue: "{{ params.queue }}"
        Subject: "{{ params.subject }}"
        Content: "{{ params.body }}"
        ContentType: text/plain
        Requestor: "{{ params.?requestor }}"
        # A link holds the marker. It needs no custom field, and stays out of the mail.
        RefersTo: "urn:countersign:{{ op.marker }}"
    result: {id: "{{ int(item.id) }}"}
    lookup:
      request:
        method: GET
        path: /tickets
        query: {query: "RefersTo = 'urn:countersign:{{ op.marker }}'", fields: _hyperlinks}
      items: response.json.items
      match: item._hyperlinks.exists(link, link._url == "urn:countersign:" + op.marker)
    confirm:
      request: {method: GET, path: "/ticket/{{ result.id }}"}
      check: item.Subject == params.subject && (!has(params.requestor) || size(item.Requestor) > 0)
      message: The ticket has another subject, or no requestor.
    undo: {tool: set_rt_ticket_status, params: {id: "{{ result.id }}", status: rejected}}

  # RT's history cannot be edited, so this has no undo.
  comment_on_rt_ticket:
    description: Add a private comment to a ticket, or reply to its requestors.
    summary: >-
      {{ params.?public.orValue(false) ? "Reply to the requestors of" : "Add a private comment to" }}
      ticket {{ params.id }}, “{{ object.Subject }}”
    labels: [egress]
    target: rt
    params:
      type: object
      required: [id, body]
      properties:
        id: {type: integer, minimum: 1}
        body: *text
        public: {type: boolean, default: false, description: Whether it is mailed to the requestors.}
    editable: [body, public]
    resource: "tickets/{{ params.id }}"
    # An approval holds only while the ticket has the same subject, status and readers.
    object:
      request: &ticket {method: GET, path: "/ticket/{{ params.id }}"}
      version: [object.Subject, object.Status, "object.Requestor.map(person, person.id)", "object.Cc.map(person, person.id)"]
    show:
      Requestors: "{{ object.Requestor.map(person, person.id).join(', ') }}"
    require:
      - &not_merged   # RT would write to the other ticket
        check: object.id == params.id
        message: "That ticket was merged into ticket {{ object.id }}."
    request:
      method: POST
      path: "/ticket/{{ params.id }}/{{ params.?public.orValue(false) ? 'correspond' : 'comment' }}"
      json:
        Content: "{{ params.body }}"
        # RT keeps this header with the message, so the text stays as it was approved.
        ContentType: "text/plain; countersign={{ op.marker }}"
    result: {transaction: "{{ int(response.headers['location'].split('/transaction/')[1]) }}"}
    lookup:
      request:
        method: GET
        path: "/ticket/{{ params.id }}/attachments"
        query:
          query: '[{"field": "Headers", "operator": "LIKE", "value": "{{ op.marker }}"}]'
          fields: Headers,TransactionId
      items: response.json.items
      match: item.Headers.contains(op.marker)
      result: {transaction: "{{ int(item.TransactionId) }}"}
    # RT can be set to cut or drop a long message.
    confirm:
      request: {method: GET, path: "/transaction/{{ result.transaction }}/attachments", query: {fields: Content}}
      check: item.items.exists(part, part.Content.replace("\r", "") == params.body.replace("\r", ""))
      message: RT did not keep the whole text.

  set_rt_ticket_status:
    description: Change a ticket's status. Resolving one may mail its requestors.
    summary: "Mark ticket {{ params.id }}, “{{ object.Subject }}”, as {{ params.status }}"
    labels: []
    target: rt
    params:
      type: object
      required: [id, status]
      properties:
        id: {type: integer, minimum: 1}
        # These are the default lifecycle's, less deleted.
        status: {type: string, enum: [new, open, stalled, resolved, rejected]}
    editable: [status]
    show:
      Status now: "{{ object.Status }}"
    resource: "tickets/{{ params.id }}"
    serialize: true
    # The ETag is the ticket's latest transaction, so any change voids an approval.
    object:
      request: *ticket
      version: response.headers["etag"]
    require:
      - *not_merged
      - {check: object.Status != params.status, message: The ticket has that status already.}
    request:
      method: PUT
      path: "/ticket/{{ params.id }}"
      headers: {If-Match: "{{ version }}"}
      json: {Status: "{{ params.status }}"}
    # RT answers 200 whether or not it made the change, and says which in words.
    outcomes:
      - when: response.status == 200 && response.text.contains("Status changed from")
        is: applied
      - when: response.status == 200 && response.text.matches("Permission Denied|isn't a valid status|can't change status")
        is: refused
        message: "{{ response.json.join(' ') }}"
      - when: response.status == 200
        is: unknown
    result: {id: "{{ params.id }}", status: "{{ params.status }}"}
    # There is nowhere to put a marker. A hit shows that the ticket has the status, not who gave it.
    lookup:
      request: *ticket
      match: item.Status == params.status
    # A scrip can change it back.
    confirm:
      request: *ticket
      check: item.Status == params.status
      message: The ticket does not have that status.
    undo: {tool: set_rt_ticket_status, params: {id: "{{ params.id }}", status: "{{ object.Status }}"}}
