# The demo's configuration. The demo fills in each ${NAME} with the addresses and secrets of its run.
# For a Chinese browser, it replaces each key or value that chinese.go has.
base_url: ${CONSOLE_URL}

oidc:
  issuer: ${ISSUER}
  client_id: countersign
  client_secret: ${CLIENT_SECRET}
  user_audiences: [assistant]

roles:
  approver: [support]
  operator: [operators]
  auditor: [accounts]

agents:
  assistant: {tools: ["*"]}

targets:
  desk:
    url: ${DESK_URL}/api
    headers: {Authorization: "Bearer ${DESK_TOKEN}"}
    timeout: 5s
    quiet: 10s # longer than the desk's search can lag, and short enough to sit through
  wiki:
    mcp: {url: "${WIKI_URL}/mcp"}
    headers: {Authorization: "Bearer ${WIKI_TOKEN}"}
    timeout: 5s
    quiet: 10s
  shop:
    postgres: ${SHOP_DATABASE_URL}

# A small refund needs no approval, but on each order only $25 a day goes without it.
caps:
  small_refunds: {tools: [refund_order], when: params.amount <= 20, sum: params.amount, by: resource, max: 25, per: 24h}

tools:
  # The approval holds only for the order as the approver saw it.
  # A lost answer resolves itself: the refund carries a marker, and the lookup finds it.
  refund_order:
    description: Refund all or part of an order to the customer’s card.
    summary: "Refund {{ params.amount }} of order {{ params.order }} to {{ object.customer }}"
    target: desk
    params:
      type: object
      required: [order, amount]
      properties:
        order: &order {type: integer, title: Order, minimum: 1}
        amount: {type: number, title: Amount, minimum: 0.01, multipleOf: 0.01}
    editable: [amount]
    resource: "orders/{{ params.order }}"
    object: &read_order
      request: {path: "/orders/{{ params.order }}"}
      version: object.refunded
    show:
      Bought: "{{ object.items }}"
      Paid: "{{ object.total }}"
      Refunded so far: "{{ object.refunded }}"
    display:
      amount: &dollars {as: money, currency: USD}
      Paid: *dollars
      Refunded so far: *dollars
    require:
      - check: params.amount <= double(object.total) - double(object.refunded)
        message: That is more than is left of the order.
    approval:
      - {when: params.amount <= 20, count: 0}
      - {when: params.amount <= 100, grant: {up_to: 1h, uses: 5}, because: Refunds over $20 need an approver.}
      - {from: [leads], because: Refunds over $100 need a lead.}
    request:
      path: /refunds
      # A refund that waits when the language is chosen thus gets a new revision, whose summary is in that language.
      headers: {Accept-Language: "${LANGUAGE}"}
      json: {order: "{{ params.order }}", amount: "{{ params.amount }}", ref: "{{ op.marker }}"}
    outcomes:
      - {when: response.status == 402, is: refused, message: "The bank declined the refund: the card is closed."}
    result: {refund: "{{ item.id }}"}
    lookup: &by_marker
      request: {path: /search, query: {ref: "{{ op.marker }}"}}
      items: response.json
      match: item.ref == op.marker
      conclusive: true

  send_mail:
    description: Send a mail to a customer.
    summary: "Mail “{{ params.subject }}” to {{ params.to }}"
    labels: [egress]
    target: desk
    params:
      type: object
      required: [to, subject, body]
      properties:
        to: &to {type: string, title: To, format: email}
        subject: &subject {type: string, title: Subject, minLength: 1, maxLength: 120}
        body: {type: string, title: Message, maxLength: 2000}
    editable: [subject, body]
    approval: [{because: A person reads every mail to a customer.}]
    request:
      path: /mails
      json: {to: "{{ params.to }}", title: "{{ params.subject }}", text: "{{ params.body }}", ref: "{{ op.marker }}"}
    result: {mail: "{{ item.id }}"}
    lookup: *by_marker

  give_voucher:
    description: Give a customer a voucher of up to $20.
    summary: "Give a {{ params.amount }} voucher to {{ params.to }}"
    target: desk
    params:
      type: object
      required: [to, amount, expires]
      properties:
        to: *to
        amount: {type: integer, title: Amount, minimum: 1, maximum: 20}
        expires: {type: string, title: Valid until, format: date}
    display: {amount: *dollars, expires: date}
    approval: [{count: 0}]
    request:
      path: /vouchers
      json:
        to: "{{ params.to }}"
        amount: "{{ params.amount }}"
        expires: "{{ params.expires }}"
        ref: "{{ op.marker }}"
    result: {voucher: "{{ item.id }}"}
    lookup: *by_marker
    undo: {tool: withdraw_voucher, params: {voucher: "{{ result.voucher }}"}}

  # allow_self lets one visitor both ask for the undo and approve it.
  withdraw_voucher:
    description: Withdraw a voucher.
    summary: "Withdraw the voucher of {{ object.to }}"
    target: desk
    params: {type: object, required: [voucher], properties: {voucher: {type: integer, title: Voucher, minimum: 1}}}
    object: {request: {path: "/vouchers/{{ params.voucher }}"}, version: object.amount}
    show: {Amount: "{{ object.amount }}"}
    display: {Amount: *dollars}
    approval: [{allow_self: true, because: The customer may be counting on the voucher.}]
    request: {method: DELETE, path: "/vouchers/{{ params.voucher }}"}
    result: {voucher: "{{ item.id }}"}

  # With no lookup and no idempotency key, a lost answer needs an operator.
  ship_replacement:
    description: Ship an order again, free of charge.
    summary: "Ship a replacement for order {{ params.order }} to {{ object.customer }}"
    target: desk
    params: {type: object, required: [order], properties: {order: *order}}
    object: *read_order
    show: {Bought: "{{ object.items }}"}
    approval: [{count: 0}]
    request: {path: /parcels, json: {order: "{{ params.order }}", ref: "{{ op.marker }}"}}
    result: {parcel: "{{ item.id }}"}

  # No sample uses this one. The programs in examples/ do.
  create_ticket:
    description: Open a ticket for the shop’s staff.
    summary: "Open the ticket “{{ params.title }}”"
    target: desk
    params:
      type: object
      required: [queue, title]
      properties:
        queue: {type: string, title: Team, enum: [facilities, purchasing]}
        title: *subject
    approval:
      - {when: params.queue == "facilities", count: 0}
      - {because: A purchase needs an approver.}
    request: {path: /tickets, json: {to: "{{ params.queue }}", title: "{{ params.title }}", ref: "{{ op.marker }}"}}
    result: {ticket: "{{ item.id }}"}
    lookup: *by_marker

  get_order:
    description: Read an order.
    summary: "Read order {{ params.order }}"
    kind: read
    labels: [private]
    target: desk
    params: {type: object, required: [order], properties: {order: *order}}
    request: {path: "/orders/{{ params.order }}"}

  # A read needs nobody, until the assistant has read both a stranger's page and an order.
  open_web_page:
    description: Open a page on the web.
    summary: "Open {{ params.url }}"
    kind: read
    labels: [untrusted, egress]
    target: desk
    params: {type: object, required: [url], properties: {url: {type: string, title: Address, maxLength: 2000}}}
    request: {path: /web, query: {url: "{{ params.url }}"}}

  # An MCP server's tool. The approver sees a diff, and a lost answer is resolved by reading the page.
  write_page:
    description: Create a help page, or replace its text.
    summary: "{{ object == null ? 'Create' : 'Change' }} the help page “{{ params.name }}”"
    target: wiki
    params:
      type: object
      required: [name, text]
      properties:
        name: &page {type: string, title: Page, minLength: 1, maxLength: 60}
        text: {type: string, title: Text, maxLength: 5000}
    editable: [text]
    resource: "pages/{{ params.name }}"
    serialize: true
    object:
      call: &read_page {tool: read_page, arguments: {name: "{{ params.name }}"}}
      version: response.text
      absent: response.is_error && response.text.startsWith("No page")
      replaced_by: text
    approval: [{because: Every customer can read the help pages.}]
    call: {tool: write_page, arguments: "{{ params }}"}
    lookup: {call: *read_page, match: response.text == params.text, result: Saved.}

  read_page:
    description: Read a help page.
    summary: "Read the help page “{{ params.name }}”"
    kind: read
    target: wiki
    params: {type: object, required: [name], properties: {name: *page}}
    call: *read_page

  # The approver sees the rows. A lost COMMIT resolves itself, by the receipt that commits with the write.
  set_tea_price:
    description: Set one price for every tea in the shop.
    summary: "Set the price of every tea to {{ params.price }}"
    target: shop
    params:
      type: object
      required: [price]
      properties:
        price: {type: string, title: New price, pattern: '^\d+(\.\d\d)?$'}
    editable: [price]
    display: {price: *dollars}
    object:
      sql: {statement: "SELECT id, name, price FROM teas ORDER BY id"}
      version: response.rows
    approval: [{count: 2, because: A change of prices needs two people.}]
    sql:
      statement: UPDATE teas SET price = $1 RETURNING id, price
      args: ["{{ params.price }}"]
      max_rows: 100
    budget: {backoff: 6s} # long enough to see an unknown outcome in the console
