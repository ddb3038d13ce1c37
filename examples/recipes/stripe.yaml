# Stripe: refund a charge.
#
#   STRIPE_URL    https://api.stripe.com
#   STRIPE_TOKEN  a restricted key that reads charges and writes refunds; begin with a sandbox's

agents:
  helper:
    tools: [refund_charge]

targets:
  stripe:
    url: ${STRIPE_URL}
    headers:
      Authorization: Bearer ${STRIPE_TOKEN}
    timeout: 30s
    outcomes:
      # A rate limit or a locked object: nothing was done, whatever the next rule's header says.
      - {when: response.status == 429, is: retry}
      # This header invites another request under the same key. It does not say that nothing
      # happened, so it is not a `retry`. Nor is a 409 (the key is in use) or a 500, which are
      # unknown by default. Each leads to the lookup, and then to a resend under the key.
      - when: response.status >= 400 && response.headers[?"stripe-should-retry"].orValue("") == "true"
        is: unknown
      - when: response.status in [400, 402]
        is: refused
        message: "{{ response.json.error.message }}"

# Refunds that need no approval add up to at most $500 a day. Past that, each needs a person.
caps:
  small_refunds:
    tools: [refund_charge]
    when: object.currency == "usd" && object.amount_refunded + params.amount < 5000
    sum: params.amount
    max: 50000
    per: 24h

tools:
  refund_charge:
    description: >-
      Refund all or part of a Stripe charge. The result has the refund's status, which may be
      pending or failed; only succeeded means that Stripe has sent the money back.
    summary: >-
      Refund {{ params.amount }} of {{ params.charge }}{{
      params.?reason.orValue("") == "fraudulent" ? " as fraudulent, which blocks the customer's card and address" : "" }}
    labels: []
    target: stripe
    params:
      type: object
      required: [charge, amount, currency]
      properties:
        charge: {title: Charge, type: string, pattern: "^(ch|py)_[A-Za-z0-9]+$", description: The charge's ID.}
        amount:
          title: Amount
          type: integer
          minimum: 1
          description: In the currency's minor unit. 1250 is $12.50, but ¥1,250.
        currency: {title: Currency, type: string, pattern: "^[a-z]{3}$", description: "The charge's currency, such as usd."}
        reason: {title: Reason, type: string, enum: [duplicate, fraudulent, requested_by_customer]}
    editable: [amount]
    show:
      Customer: "{{ object.?customer }}"
      Captured: "{{ object.amount_captured }}"
      Refunded so far: "{{ object.amount_refunded }}"
    display:
      # Stripe counts most currencies in hundredths. ISK and UGX are among those, although they have no cents.
      amount: &money
        as: money
        currency: "{{ object.currency }}"
        scale: >-
          {{ object.currency in "bif clp djf gnf jpy kmf krw mga pyg rwf vnd vuv xaf xof xpf".split(" ") ? 0
          : object.currency in "bhd jod kwd omr tnd".split(" ") ? 3 : 2 }}
      Captured: *money
      Refunded so far: *money

    # The same amount of the same charge is one refund for a day, whichever agent asks and whatever its reason.
    # If you never refund a charge in parts, use "refund/{{ params.charge }}" with no time limit.
    once: {key: "refund/{{ params.charge }}/{{ params.amount }}", for: 24h}

    # One refund of a charge at a time, so that each is judged with the last one counted.
    resource: "charges/{{ params.charge }}"
    serialize: true
    # A charge has no version, so these fields stand for one. If any changes, approvals are void.
    object:
      request: {method: GET, path: "/v1/charges/{{ params.charge }}"}
      version: [object.amount_captured, object.amount_refunded, object.disputed]
    require:
      # Stripe takes no currency with a refund. Asking for it catches an agent that has the wrong one in mind.
      - check: params.currency == object.currency
        message: The charge is in another currency.
      - check: params.amount <= object.amount_captured - object.amount_refunded
        message: The amount is more than is left to refund.
      - check: "!object.disputed"
        message: The charge is disputed.

    # The limits are in US cents, and count the charge's earlier refunds, so that splitting a refund
    # does not avoid them. Any other currency needs two people until you give it tiers of its own.
    approval:
      # With the reason `fraudulent`, Stripe adds the card and the mail address to your block lists, so a person decides.
      - when: object.currency == "usd" && object.amount_refunded + params.amount < 5000 && params.?reason.orValue("") != "fraudulent"
        count: 0
      - when: object.currency == "usd" && object.amount_refunded + params.amount < 100000
        because: It takes this charge's refunds to $50 or more, or marks the charge as fraud.
      - count: 2
        because: It takes this charge's refunds to $1,000 or more, or is not in US dollars.

    request:
      method: POST
      path: /v1/refunds
      form:
        charge: "{{ params.charge }}"
        amount: "{{ params.amount }}"
        reason: "{{ params.?reason }}"
        metadata: {countersign: "{{ op.marker }}"}
    result:
      id: "{{ item.id }}"
      status: "{{ item.status }}"
      amount: "{{ item.amount }}"
      currency: "{{ item.currency }}"

    # Stripe keeps a key for at least 24 hours: https://docs.stripe.com/api/idempotent_requests
    idempotency: {retention: 24h}
    # Stripe stores a 500 under the key and replays it, so only the lookup can settle one. It is not
    # conclusive, since Stripe may finish such a request later. It lists, as search has no refunds.
    lookup:
      request:
        method: GET
        path: /v1/refunds
        query: {charge: "{{ params.charge }}", limit: 100}
      items: response.json.data
      match: item.metadata != null && item.metadata.?countersign.orValue("") == op.marker
      next:
        query:
          starting_after: '{{ response.json.has_more ? response.json.data[size(response.json.data) - 1].id : "" }}'
    # This reads the refund once, so it misses one that fails days later. A refund cannot be undone.
    confirm:
      request: {method: GET, path: "/v1/refunds/{{ result.id }}"}
      check: item.amount == params.amount && !(item.status in ["failed", "canceled"])
      message: The refund has failed, was canceled, or is of another amount.

# `countersign check` runs these, so that no edit loosens a rule unnoticed.
tests:
  - name: below $50 needs nobody
    tool: refund_charge
    params: &small {charge: ch_1, amount: 4999, currency: usd}
    object: &charge {currency: usd, amount_captured: 500000, amount_refunded: 0, disputed: false}
    expect: {approvals: 0}
  - name: $50 needs one person
    tool: refund_charge
    params: {<<: *small, amount: 5000}
    object: *charge
    expect: {approvals: 1}
  - name: $1,000 needs two
    tool: refund_charge
    params: {<<: *small, amount: 100000}
    object: *charge
    expect: {approvals: 2}
  - name: splitting a refund avoids nothing
    tool: refund_charge
    params: *small
    object: {<<: *charge, amount_refunded: 4999}
    expect: {approvals: 1}
  - name: past $500 in a day, a small refund needs a person
    tool: refund_charge
    params: *small
    object: *charge
    used: {small_refunds: 45002}
    expect: {approvals: 1}
  - name: blocking a customer needs a person
    tool: refund_charge
    params: {<<: *small, reason: fraudulent}
    object: *charge
    expect: {approvals: 1}
  - name: a disputed charge is not refunded
    tool: refund_charge
    params: *small
    object: {<<: *charge, disputed: true}
    expect: {refused: condition_failed}
