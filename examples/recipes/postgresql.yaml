# PostgreSQL: read and change one table. Replace the statements with your own. These expect
#
#   CREATE TABLE products (
#     id serial PRIMARY KEY, name text NOT NULL UNIQUE, category text NOT NULL,
#     price numeric(10,2) NOT NULL CHECK (price > 0));
#
# SHOP_DATABASE_URL is such as postgres://USER:PASSWORD@HOST/shop?sslmode=verify-full. Give it a role that may
# do only what the tools need. `countersign check` says if that role needs anything more for its receipts.
agents:
  helper:
    tools: [list_products, add_product, remove_product, set_price, restore_prices]

targets:
  shop:
    postgres: ${SHOP_DATABASE_URL}

tools:
  list_products:
    description: List the products in a category.
    kind: read
    labels: [private]
    target: shop
    params: {type: object, required: [category], properties: {category: {type: string}}}
    sql:
      statement: SELECT id, name, price FROM products WHERE category = $1 ORDER BY id
      args: ["{{ params.category }}"]

  add_product:
    description: Add a product.
    summary: "Add {{ params.name }} to {{ params.category }}, at {{ params.price }}"
    labels: []
    target: shop
    params:
      type: object
      required: [name, category, price]
      properties:
        name: {type: string, minLength: 1}
        category: {type: string, minLength: 1}
        price: &price {type: string, pattern: '^\d+(\.\d\d)?$', description: 'Such as "4.50".'} # Text keeps every digit.
    editable: [name, price]
    sql:
      statement: INSERT INTO products (name, category, price) VALUES ($1, $2, $3) RETURNING id
      args: ["{{ params.name }}", "{{ params.category }}", "{{ params.price }}"]
    outcomes:
      - {when: response.constraint == "products_name_key", is: refused, message: A product has that name already.}
    result: {product: "{{ item[0].id }}"}
    # A trigger can change or skip a row.
    confirm:
      sql:
        statement: SELECT id FROM products WHERE id = $1 AND name = $2 AND category = $3 AND price = $4
        args: ["{{ result.product }}", "{{ params.name }}", "{{ params.category }}", "{{ params.price }}"]
      check: size(item) == 1
      message: The product is not stored as it was asked for.
    undo: {tool: remove_product, params: {id: "{{ result.product }}"}}

  remove_product:
    description: Remove a product.
    summary: "Remove product {{ params.id }}"
    labels: []
    target: shop
    params: {type: object, required: [id], properties: {id: {type: integer}}}
    object:
      sql: &product
        statement: SELECT id, name, category, price FROM products WHERE id = $1
        args: ["{{ params.id }}"]
      version: response.rows
    require:
      - {check: size(object) == 1, message: There is no such product.}
    sql:
      statement: DELETE FROM products WHERE id = $1 RETURNING id
      args: ["{{ params.id }}"]
    confirm: {sql: *product, check: size(item) == 0, message: The product is still there.}

  # The approver sees the rows, and the approval holds only while they stay as they were.
  set_price:
    description: Set the price of everything in a category.
    summary: "Set the price of all {{ params.category }} to {{ params.price }}"
    labels: [private]
    target: shop
    params:
      type: object
      required: [category, price]
      properties:
        category: {type: string}
        price: *price
    editable: [price]
    object:
      sql:
        statement: SELECT id, name, price FROM products WHERE category = $1 ORDER BY id
        args: ["{{ params.category }}"]
        max_rows: 100
      version: response.rows
    require:
      - {check: size(object) > 0, message: That category has no products.}
    sql:
      statement: UPDATE products SET price = $2 WHERE category = $1 RETURNING id, price
      args: ["{{ params.category }}", "{{ params.price }}"]
      max_rows: 100
    confirm:
      sql:
        statement: SELECT id FROM products WHERE id = ANY($1) AND price = $2
        args: ["{{ object.map(row, row.id) }}", "{{ params.price }}"]
      check: size(item) == size(object)
      message: Some of the products have another price.
    undo: {tool: restore_prices, params: {prices: "{{ object.map(row, {'id': row.id, 'price': row.price}) }}"}}

  restore_prices:
    description: Give each of some products a price of its own, such as the one that it had.
    summary: "Set the prices of {{ size(params.prices) }} products, one by one"
    labels: []
    target: shop
    params:
      type: object
      required: [prices]
      properties:
        prices:
          type: array
          minItems: 1
          maxItems: 100
          items: {type: object, required: [id, price], properties: {id: {type: integer}, price: *price}}
    object:
      sql: &priced
        statement: SELECT id, name, price FROM products WHERE id = ANY($1) ORDER BY id
        args: ["{{ params.prices.map(row, row.id) }}"]
      version: response.rows
    require:
      - {check: size(object) == size(params.prices), message: A product does not exist or is named twice.}
    sql:
      statement: >-
        UPDATE products SET price = wanted.price FROM jsonb_to_recordset($1) AS wanted (id integer, price numeric)
        WHERE products.id = wanted.id RETURNING products.id, products.price
      args: ["{{ params.prices }}"]
      max_rows: 100
    confirm:
      sql: *priced
      check: params.prices.all(wanted, item.exists(row, row.id == wanted.id && double(row.price) == double(wanted.price)))
      message: Some of the products have another price.
