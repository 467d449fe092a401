openapi: 3.1.0
info:
  title: Shop Orders API
  version: "1.0"
  description: >-
    Customers, orders, line items, shipments, returns, refunds and notes of a small web shop.
    Amounts are in the order's currency and include tax.
servers:
  - url: http://127.0.0.1:8780
security:
  - token: []

paths:
  /customers:
    get:
      operationId: searchCustomers
      summary: Search customers
      tags: [customers]
      parameters:
        - {name: email, in: query, description: "The whole address, in any case.", schema: {type: string, format: email}}
        - {name: name, in: query, description: "The whole name, in any case.", schema: {type: string}}
        - $ref: "#/components/parameters/Page"
        - $ref: "#/components/parameters/PerPage"
      responses:
        "200":
          description: A page of customers.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/CustomerPage"}
        default: {$ref: "#/components/responses/Problem"}

  /customers/{customer_id}:
    get:
      operationId: getCustomer
      summary: Get a customer
      tags: [customers]
      parameters:
        - {name: customer_id, in: path, required: true, schema: {type: integer}}
      responses:
        "200":
          description: The customer.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Customer"}
        default: {$ref: "#/components/responses/Problem"}

  /orders:
    get:
      operationId: listOrders
      summary: List orders, newest first
      tags: [orders]
      parameters:
        - {name: customer_id, in: query, schema: {type: integer}}
        - {name: number, in: query, schema: {$ref: "#/components/schemas/OrderNumber"}}
        - {name: status, in: query, schema: {$ref: "#/components/schemas/OrderStatus"}}
        - $ref: "#/components/parameters/Page"
        - $ref: "#/components/parameters/PerPage"
      responses:
        "200":
          description: A page of orders.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/OrderPage"}
        default: {$ref: "#/components/responses/Problem"}

  /orders/{number}:
    get:
      operationId: getOrder
      summary: Get an order by its number
      tags: [orders]
      parameters:
        - {name: number, in: path, required: true, schema: {$ref: "#/components/schemas/OrderNumber"}}
      responses:
        "200":
          description: The order.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Order"}
        default: {$ref: "#/components/responses/Problem"}

  /order-events:
    get:
      operationId: listOrderEvents
      summary: List an order's history, oldest first
      tags: [orders]
      parameters:
        - $ref: "#/components/parameters/OrderId"
        - {name: topic, in: query, schema: {$ref: "#/components/schemas/EventTopic"}}
        - $ref: "#/components/parameters/Page"
        - $ref: "#/components/parameters/PerPage"
      responses:
        "200":
          description: A page of events.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/OrderEventPage"}
        default: {$ref: "#/components/responses/Problem"}

  /line-items:
    get:
      operationId: listLineItems
      summary: List an order's line items, with their products and return state
      tags: [orders]
      parameters:
        - $ref: "#/components/parameters/OrderId"
        - $ref: "#/components/parameters/Page"
        - $ref: "#/components/parameters/PerPage"
      responses:
        "200":
          description: A page of line items.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/LineItemPage"}
        default: {$ref: "#/components/responses/Problem"}

  /shipments:
    get:
      operationId: listShipments
      summary: List an order's shipments
      tags: [shipping]
      parameters:
        - $ref: "#/components/parameters/OrderId"
        - $ref: "#/components/parameters/Page"
        - $ref: "#/components/parameters/PerPage"
      responses:
        "200":
          description: A page of shipments.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ShipmentPage"}
        default: {$ref: "#/components/responses/Problem"}

  /shipments/{shipment_id}/tracking:
    get:
      operationId: getTracking
      summary: Get the carrier's tracking of a shipment
      tags: [shipping]
      parameters:
        - {name: shipment_id, in: path, required: true, schema: {type: integer}}
      responses:
        "200":
          description: Where the parcel is, and where it has been.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Tracking"}
        default: {$ref: "#/components/responses/Problem"}

  /returns:
    get:
      operationId: listReturns
      summary: List an order's returns
      tags: [returns]
      parameters:
        - $ref: "#/components/parameters/OrderId"
        - {name: status, in: query, schema: {$ref: "#/components/schemas/ReturnStatus"}}
        - $ref: "#/components/parameters/Page"
        - $ref: "#/components/parameters/PerPage"
      responses:
        "200":
          description: A page of returns.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ReturnPage"}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: createReturn
      summary: Start a return
      description: >-
        Emails a prepaid label to the customer. Answers 409 if a line is already in a return.
        It does not apply the returns policy, since staff may make exceptions.
      tags: [returns]
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NewReturn"}
      responses:
        "201":
          description: The return.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Return"}
        default: {$ref: "#/components/responses/Problem"}

  /refunds:
    get:
      operationId: listRefunds
      summary: List an order's refunds
      tags: [refunds]
      parameters:
        - $ref: "#/components/parameters/OrderId"
        - $ref: "#/components/parameters/Page"
        - $ref: "#/components/parameters/PerPage"
      responses:
        "200":
          description: A page of refunds.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/RefundPage"}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: createRefund
      summary: Refund money to the original payment method
      description: Answers 409 if the order's refunds would pass its total.
      tags: [refunds]
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NewRefund"}
      responses:
        "201":
          description: The refund.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Refund"}
        default: {$ref: "#/components/responses/Problem"}

  /notes:
    get:
      operationId: listNotes
      summary: List the staff notes on an order
      tags: [notes]
      parameters:
        - $ref: "#/components/parameters/OrderId"
        - $ref: "#/components/parameters/Page"
        - $ref: "#/components/parameters/PerPage"
      responses:
        "200":
          description: A page of notes.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/NotePage"}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: createNote
      summary: Add a staff note to an order
      tags: [notes]
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NewNote"}
      responses:
        "201":
          description: The note.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Note"}
        default: {$ref: "#/components/responses/Problem"}

components:
  securitySchemes:
    token: {type: http, scheme: bearer}

  parameters:
    OrderId: {name: order_id, in: query, required: true, description: "The order's `id`, not its number.", schema: {type: integer}}
    Page: {name: page, in: query, schema: {type: integer, minimum: 1, default: 1}}
    PerPage: {name: per_page, in: query, schema: {type: integer, minimum: 1, maximum: 100, default: 20}}
    IdempotencyKey:
      name: Idempotency-Key
      in: header
      description: A request repeated with the same key gets the first reply and changes nothing.
      schema: {type: string, maxLength: 255}

  responses:
    Problem:
      description: The request was refused.
      content:
        application/json:
          schema:
            type: object
            required: [detail]
            properties:
              detail: {type: string}

  schemas:
    OrderNumber: {type: string, pattern: "^SO-[0-9]{8}$", examples: [SO-20000001]}
    OrderStatus: {type: string, enum: [pending, paid, shipped, delivered, cancelled]}
    EventTopic: {type: string, enum: [order, payment, shipment, return]}
    ReturnStatus: {type: string, enum: [open, received, refunded, rejected]}
    ReturnReason: {type: string, enum: [damaged, wrong_item, wrong_size, not_as_described, changed_mind]}

    Address:
      type: object
      required: [name, line1, city, postal_code, country]
      properties:
        name: {type: string}
        company: {type: [string, "null"]}
        line1: {type: string}
        line2: {type: [string, "null"]}
        city: {type: string}
        region: {type: string}
        postal_code: {type: string}
        country: {type: string, description: ISO 3166-1 alpha-2.}
        phone: {type: string}
        latitude: {type: number}
        longitude: {type: number}
        residential: {type: boolean}
        validated: {type: boolean}

    Customer:
      type: object
      required: [id, email, name, created_at]
      properties:
        id: {type: integer}
        email: {type: string, format: email}
        name: {type: string}
        phone: {type: string}
        locale: {type: string}
        tier: {type: string, enum: [standard, plus, trade]}
        tax_exempt: {type: boolean}
        addresses: {type: array, items: {$ref: "#/components/schemas/Address"}}
        marketing:
          type: object
          properties:
            email: {type: boolean}
            sms: {type: boolean}
            consent_source: {type: string}
        tags: {type: array, items: {type: string}}
        created_at: {type: string, format: date-time}

    OrderLine:
      type: object
      required: [id, sku, name, price, quantity]
      properties:
        id: {type: integer}
        sku: {type: string, description: An order has one line for each SKU.}
        name: {type: string}
        price: {type: number, description: For one unit.}
        quantity: {type: integer, minimum: 1}
        tax_lines:
          type: array
          items:
            type: object
            properties:
              title: {type: string}
              rate: {type: number}
              amount: {type: number}

    LineItem:
      allOf:
        - $ref: "#/components/schemas/OrderLine"
        - type: object
          required: [order_id, final_sale, return_id]
          properties:
            order_id: {type: integer}
            final_sale: {type: boolean, description: Sold as not returnable.}
            return_id: {type: [string, "null"], description: The return that this line is in.}
            product:
              type: object
              properties:
                vendor: {type: string}
                description_html: {type: string}
                barcode: {type: string}
                weight_grams: {type: integer}
                hs_code: {type: string}
                country_of_origin: {type: string}
                images: {type: array, items: {type: string, format: uri}}

    Order:
      type: object
      required: [id, number, customer_id, status, currency, subtotal, shipping_cost, total, lines, placed_at]
      properties:
        id: {type: integer}
        number: {$ref: "#/components/schemas/OrderNumber"}
        customer_id: {type: integer}
        email: {type: string, format: email}
        status: {$ref: "#/components/schemas/OrderStatus"}
        currency: {type: string, examples: [USD]}
        subtotal: {type: number}
        shipping_cost: {type: number}
        total: {type: number}
        lines: {type: array, items: {$ref: "#/components/schemas/OrderLine"}}
        shipping_address: {$ref: "#/components/schemas/Address"}
        billing_address: {$ref: "#/components/schemas/Address"}
        payment:
          type: object
          properties:
            gateway: {type: string}
            transaction_id: {type: string}
            card_brand: {type: string}
            card_last4: {type: string}
            avs_result: {type: string}
            cvv_result: {type: string}
            three_d_secure: {type: boolean}
        risk:
          type: object
          properties:
            score: {type: integer}
            recommendation: {type: string, enum: [accept, review, decline]}
            signals: {type: array, items: {type: string}}
        client:
          type: object
          properties:
            ip: {type: string}
            user_agent: {type: string}
            accept_language: {type: string}
            landing_page: {type: string, format: uri}
            referrer: {type: string, format: uri}
        metadata: {type: object, additionalProperties: {type: string}}
        placed_at: {type: string, format: date-time}
        delivered_at: {type: [string, "null"], format: date-time, description: When the last parcel arrived.}
        cancelled_at: {type: [string, "null"], format: date-time}

    OrderEvent:
      type: object
      required: [id, order_id, topic, description, occurred_at]
      properties:
        id: {type: integer}
        order_id: {type: integer}
        topic: {$ref: "#/components/schemas/EventTopic"}
        description: {type: string, maxLength: 120}
        source: {type: string}
        trace_id: {type: string}
        occurred_at: {type: string, format: date-time}

    Shipment:
      type: object
      required: [id, order_id, carrier, tracking_number, line_ids, shipped_at]
      properties:
        id: {type: integer}
        order_id: {type: integer}
        carrier: {type: string}
        service: {type: string}
        tracking_number: {type: string}
        line_ids: {type: array, items: {type: integer}}
        warehouse: {type: string}
        to_address: {$ref: "#/components/schemas/Address"}
        parcel:
          type: object
          properties:
            length_cm: {type: integer}
            width_cm: {type: integer}
            height_cm: {type: integer}
            weight_grams: {type: integer}
        label_url: {type: string, format: uri}
        shipped_at: {type: string, format: date-time}

    Tracking:
      type: object
      required: [shipment_id, status, checkpoints]
      properties:
        shipment_id: {type: integer}
        status: {type: string, enum: [in_transit, out_for_delivery, delivered, delayed]}
        estimated_delivery: {type: [string, "null"], format: date}
        url: {type: string, format: uri}
        checkpoints:
          type: array
          description: Oldest first.
          items:
            type: object
            required: [description, occurred_at]
            properties:
              description: {type: string, maxLength: 120}
              location: {type: string}
              carrier_code: {type: string}
              occurred_at: {type: string, format: date-time}

    NewReturn:
      type: object
      required: [order_id, line_ids]
      additionalProperties: false
      properties:
        order_id: {type: integer}
        line_ids: {type: array, items: {type: integer}, minItems: 1, uniqueItems: true, description: Lines go back whole.}
        reason: {$ref: "#/components/schemas/ReturnReason"}

    Return:
      type: object
      required: [id, order_id, status, line_ids, refund_amount, label_url, created_at]
      properties:
        id: {type: string, examples: [RMA-1001]}
        order_id: {type: integer}
        status: {$ref: "#/components/schemas/ReturnStatus"}
        reason: {oneOf: [{$ref: "#/components/schemas/ReturnReason"}, {type: "null"}]}
        line_ids: {type: array, items: {type: integer}}
        refund_amount: {type: number, description: Paid once the items are received.}
        label_url: {type: string, format: uri}
        return_address: {$ref: "#/components/schemas/Address"}
        created_at: {type: string, format: date-time}

    NewRefund:
      type: object
      required: [order_id, amount]
      additionalProperties: false
      properties:
        order_id: {type: integer}
        amount: {type: number, exclusiveMinimum: 0}
        reason: {type: string}

    Refund:
      type: object
      required: [id, order_id, amount, currency, status, created_at]
      properties:
        id: {type: integer}
        order_id: {type: integer}
        amount: {type: number}
        currency: {type: string}
        reason: {type: [string, "null"]}
        status: {type: string, enum: [pending, settled]}
        created_at: {type: string, format: date-time}

    NewNote:
      type: object
      required: [order_id, text]
      additionalProperties: false
      properties:
        order_id: {type: integer}
        text: {type: string, minLength: 1, maxLength: 2000}

    Note:
      type: object
      required: [id, order_id, text, created_at]
      properties:
        id: {type: integer}
        order_id: {type: integer}
        text: {type: string}
        created_at: {type: string, format: date-time}

    Page:
      type: object
      required: [data, page, per_page, total]
      properties:
        page: {type: integer}
        per_page: {type: integer}
        total: {type: integer, description: The number of matches on all pages.}
    CustomerPage:
      allOf:
        - $ref: "#/components/schemas/Page"
        - {type: object, properties: {data: {type: array, items: {$ref: "#/components/schemas/Customer"}}}}
    OrderPage:
      allOf:
        - $ref: "#/components/schemas/Page"
        - {type: object, properties: {data: {type: array, items: {$ref: "#/components/schemas/Order"}}}}
    OrderEventPage:
      allOf:
        - $ref: "#/components/schemas/Page"
        - {type: object, properties: {data: {type: array, items: {$ref: "#/components/schemas/OrderEvent"}}}}
    LineItemPage:
      allOf:
        - $ref: "#/components/schemas/Page"
        - {type: object, properties: {data: {type: array, items: {$ref: "#/components/schemas/LineItem"}}}}
    ShipmentPage:
      allOf:
        - $ref: "#/components/schemas/Page"
        - {type: object, properties: {data: {type: array, items: {$ref: "#/components/schemas/Shipment"}}}}
    ReturnPage:
      allOf:
        - $ref: "#/components/schemas/Page"
        - {type: object, properties: {data: {type: array, items: {$ref: "#/components/schemas/Return"}}}}
    RefundPage:
      allOf:
        - $ref: "#/components/schemas/Page"
        - {type: object, properties: {data: {type: array, items: {$ref: "#/components/schemas/Refund"}}}}
    NotePage:
      allOf:
        - $ref: "#/components/schemas/Page"
        - {type: object, properties: {data: {type: array, items: {$ref: "#/components/schemas/Note"}}}}
