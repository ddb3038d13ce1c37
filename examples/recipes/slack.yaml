# Slack: post messages to channels that the app has joined.
#
#   SLACK_URL    https://slack.com/api
#   SLACK_TOKEN  a bot token with chat:write and channels:history (groups:history for private channels)

agents:
  helper:
    tools: [post_message, delete_message]

targets:
  slack:
    url: ${SLACK_URL}
    headers: {Authorization: "Bearer ${SLACK_TOKEN}"}
    timeout: 15s
    quiet: 5m
    max_response: 8MiB
    # Slack reports errors in a 200, so the body decides.
    outcomes:
      - when: response.status == 200 && response.json.ok == true
        is: applied
      - when: response.status == 200 && response.json.error in ["ratelimited", "rate_limited"]
        is: retry
      - when: >-
          response.status == 200 && response.json.error in [
            "channel_not_found", "not_in_channel", "is_archived", "restricted_action", "no_text", "msg_too_long",
            "invalid_arguments", "invalid_metadata_format", "invalid_metadata_schema", "metadata_must_be_sent_from_app",
            "message_not_found", "cant_delete_message", "compliance_exports_prevent_deletion",
            "not_authed", "invalid_auth", "account_inactive", "token_expired", "token_revoked", "missing_scope", "no_permission"]
        is: refused
        message: "Slack refused: {{ response.json.error }}."
      # After fatal_error or internal_error the message may have been posted. So too after an error not listed here.
      - when: response.status == 200
        is: unknown

# Slack has no idempotency keys. Each write needs one approver.
tools:
  post_message:
    description: Post a message to a channel. It cannot mention anyone.
    summary: "Post to channel {{ params.channel }}"
    labels: [egress]
    target: slack
    params:
      type: object
      required: [channel, text]
      properties:
        # Slack would post to a name, but reads history only by ID.
        channel: &channel {type: string, pattern: '^[CG][A-Z0-9]+$', description: The channel's ID.}
        text: {type: string, minLength: 1, maxLength: 4000}
    # To limit the channels:
    # allow: params.channel in ["C0123456789"]
    editable: [text]
    request:
      method: POST
      path: /chat.postMessage
      headers: {Content-Type: application/json; charset=utf-8}
      json:
        channel: "{{ params.channel }}"
        # Unescaped, <!channel> would notify everyone, and <URL|label> would disguise a link.
        text: "{{ params.text.replace('&', '&amp;').replace('<', '&lt;').replace('>', '&gt;') }}"
        unfurl_links: false
        unfurl_media: false
        metadata:
          event_type: countersign_posted
          event_payload: {marker: "{{ op.marker }}"}
    result: {channel: "{{ params.channel }}", ts: "{{ item.ts }}"}
    # A message can be deleted, so a miss is not conclusive.
    lookup:
      request:
        method: GET
        path: /conversations.history
        query:
          channel: "{{ params.channel }}"
          oldest: "{{ int(op.created_at) - 600 }}"   # allows for clocks that differ
          include_all_metadata: true
          limit: 200
      items: response.json.messages   # an error has none, which makes the lookup inconclusive
      match: item.?metadata.?event_payload.?marker.orValue("") == op.marker
      next:
        query: {cursor: "{{ response.json.?response_metadata.?next_cursor.orValue('') }}"}
    # Slack rewrites links in the text, so only the marker is compared.
    confirm:
      request:
        method: GET
        path: /conversations.history
        query: {channel: "{{ params.channel }}", oldest: "{{ result.ts }}", latest: "{{ result.ts }}", inclusive: true, include_all_metadata: true}
      check: item.messages.exists(message, message.?metadata.?event_payload.?marker.orValue("") == op.marker)
      message: The message is not in the channel, or Slack dropped its metadata.
    undo: {tool: delete_message, params: {channel: "{{ params.channel }}", ts: "{{ result.ts }}"}}

  delete_message:
    description: Delete a message that post_message posted.
    summary: "Delete a message from channel {{ params.channel }}"
    labels: []
    target: slack
    params:
      type: object
      required: [channel, ts]
      properties:
        channel: *channel
        ts: {type: string, pattern: '^\d+\.\d{6}$', description: The message's timestamp.}
    show: {Message: "{{ object.messages[0].text }}"}
    resource: "{{ params.channel }}/{{ params.ts }}"
    serialize: true
    object:
      request: &message
        method: GET
        path: /conversations.history
        query: {channel: "{{ params.channel }}", oldest: "{{ params.ts }}", latest: "{{ params.ts }}", inclusive: true, include_all_metadata: true}
      version: object.messages.map(message, message.text)
    require:
      - check: object.messages.exists(message, message.ts == params.ts && message.?metadata.?event_type.orValue("") == "countersign_posted")
        message: No message with that timestamp was posted through Countersign.
    request:
      method: POST
      path: /chat.delete
      headers: {Content-Type: application/json; charset=utf-8}
      json: {channel: "{{ params.channel }}", ts: "{{ params.ts }}"}
    result: {channel: "{{ params.channel }}", deleted: "{{ params.ts }}"}
    # A deleted message that has replies leaves a tombstone.
    lookup:
      request: *message
      match: &gone item.messages.all(message, message.?subtype.orValue("") == "tombstone")
    confirm: {request: *message, check: *gone, message: The message is still there.}
