openapi: 3.1.0
info: {title: Shop, version: "1"}
paths:
  /orders:
    get:
      operationId: listOrders
      parameters:
        - {name: customer_id, in: query, schema: {type: integer}}
        - {name: q, in: query, schema: {type: string}}
        - {name: since, in: query, schema: {type: string, format: date-time}}
      responses:
        "200":
          description: Orders.
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Order"}}
  /orders/{id}:
    parameters:
      - {name: id, in: path, required: true, schema: {type: integer}}
    get:
      operationId: getOrder
      responses:
        "200": {$ref: "#/components/responses/Order"}
    patch:
      operationId: updateOrder
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Order"}
      responses:
        "200": {$ref: "#/components/responses/Order"}
  /slow/{name}:
    get:
      operationId: getSlow
      parameters:
        - {name: name, in: path, required: true, schema: {type: string}}
        - {name: after, in: query, schema: {type: string}}
      responses:
        "200":
          description: A word.
          content:
            application/json:
              schema: {type: object, properties: {word: {type: string}}}
  /anything:
    get:
      operationId: getAnything
      responses:
        "200": {description: No schema., content: {application/json: {}}}
components:
  responses:
    Order:
      description: An order.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Order"}
  schemas:
    Customer:
      type: object
      properties:
        id: {type: integer}
        name: {type: string}
        email: {type: string}
    Order:
      type: object
      properties:
        id: {type: integer}
        status: {type: string, enum: [open, delivered, cancelled]}
        total: {type: number}
        note: {type: [string, "null"]}
        locked: {type: boolean}
        delivered_at: {type: string, format: date-time}
        customer:
          anyOf: [{type: string}, {$ref: "#/components/schemas/Customer"}]
        labels: {type: object, additionalProperties: {type: string}}
        tags: {type: array, items: {type: string}}
        address: {type: object, properties: {city: {type: string}, zip: {type: string}}}
        lines:
          type: array
          items:
            type: object
            properties: {sku: {type: string}, price: {type: number}}
