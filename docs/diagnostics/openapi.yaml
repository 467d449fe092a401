# The spec that the examples on these pages compile against.
openapi: 3.1.0
info: {title: Shop, version: "1"}
servers:
  - url: https://shop.example.com
paths:
  /orders:
    get:
      operationId: listOrders
      parameters:
        - {name: status, in: query, schema: {$ref: "#/components/schemas/Status"}}
        - {name: customer_id, in: query, schema: {type: integer}}
        - {name: q, in: query, schema: {type: string}}
        - {name: sort, in: query, schema: {type: string}}
      responses:
        "200":
          description: The orders.
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Order"}}
  /orders/{number}:
    parameters:
      - {name: number, in: path, required: true, schema: {type: string}}
    get:
      operationId: getOrder
      responses:
        "200": {$ref: "#/components/responses/Order"}
    patch:
      operationId: updateOrder
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                status: {$ref: "#/components/schemas/Status"}
                total: {type: number}
      responses:
        "200": {$ref: "#/components/responses/Order"}
    delete:
      operationId: deleteOrder
      responses:
        "204": {description: Deleted.}
  /orders/{number}/cancel:
    get:
      operationId: cancelOrder
      parameters:
        - {name: number, in: path, required: true, schema: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/Order"}
  /orders/{number}/notes:
    post:
      operationId: addNote
      parameters:
        - {name: number, in: path, required: true, schema: {type: string}}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [text]
              properties:
                text: {type: string}
      responses:
        "201":
          description: The note.
          content:
            application/json:
              schema:
                type: object
                properties:
                  id: {type: integer}
                  text: {type: string}
  /customers:
    get:
      operationId: listCustomers
      parameters:
        - {name: page, in: query, schema: {type: integer}}
        - {name: per_page, in: query, schema: {type: integer}}
      responses:
        "200":
          description: One page of customers.
          content:
            application/json:
              schema:
                type: object
                properties:
                  data: {type: array, items: {$ref: "#/components/schemas/Customer"}}
                  total: {type: integer}
  /chat/completions:
    post:
      operationId: createChatCompletion
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                model: {type: string}
                prompt: {type: string}
      responses:
        "200":
          description: The model's answer.
          content:
            application/json:
              schema:
                type: object
                properties:
                  text: {type: string}
components:
  responses:
    Order:
      description: The order.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Order"}
  schemas:
    Status: {type: string, enum: [open, shipped, delivered]}
    Customer:
      type: object
      properties:
        id: {type: integer}
        name: {type: string}
        email: {type: string}
        api_key: {type: string}
    Order:
      type: object
      properties:
        id: {type: integer}
        number: {type: string}
        status: {$ref: "#/components/schemas/Status"}
        total: {type: number}
        description: {type: string}
        due_on: {type: string, format: date}
        delivered_at: {type: string, format: date-time}
        customer: {$ref: "#/components/schemas/Customer"}
        lines:
          type: array
          items:
            type: object
            properties:
              id: {type: integer}
              sku: {type: string}
              price: {type: number}
              quantity: {type: integer}
