# A help desk with the conventions that a draft has to recognise.
openapi: 3.0.3
info: {title: Desk API, version: "1"}
servers: [{url: "https://desk.example.com"}]
security: [{key: []}]
paths:
  /tickets:
    get:
      operationId: listTickets
      summary: List tickets
      parameters:
        - {name: status, in: query, schema: {$ref: "#/components/schemas/Status"}}
        - {name: sort, in: query, schema: {type: string}}
        - {name: cursor, in: query, schema: {type: string}}
        - {name: limit, in: query, schema: {type: integer, maximum: 50}}
      responses:
        200:
          description: A page.
          content:
            application/json:
              schema:
                properties:
                  data: {type: array, items: {$ref: "#/components/schemas/Ticket"}}
                  meta: {properties: {next_cursor: {type: string}}}
  /tickets/{index}:
    parameters:
      - {name: index, in: path, required: true, schema: {type: integer}}
    get:
      operationId: getTicket
      summary: Get a ticket
      responses:
        200: {$ref: "#/components/responses/Ticket"}
        400:
          description: Refused.
          content:
            application/json:
              schema: {properties: {error: {properties: {message: {type: string}}}}}
    patch:
      operationId: editTicket
      summary: "Edit a ticket: {any} field #1"
      requestBody:
        content:
          application/json:
            schema: {properties: {status: {$ref: "#/components/schemas/Status"}, title: {type: string}}}
      responses:
        200: {$ref: "#/components/responses/Ticket"}
    delete:
      operationId: deleteTicket
      summary: Delete a ticket
      responses:
        204: {description: Gone.}
  /agents:
    get:
      operationId: listAgents
      summary: List agents
      responses:
        200:
          description: All of them.
          content:
            application/json:
              schema: {type: array, items: {properties: {id: {type: string}, name: {type: string}}}}
components:
  securitySchemes:
    key: {type: apiKey, in: header, name: Authorization, description: 'Prefix it with "Token".'}
  responses:
    Ticket:
      description: The ticket.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Ticket"}
  schemas:
    Status: {type: string, enum: [open, closed]}
    Ticket:
      properties:
        id: {type: integer}
        number: {type: integer}
        title: {type: string}
        status: {$ref: "#/components/schemas/Status"}
        body: {type: string}
        access_token: {type: string}
        events_url: {type: string}
        requester: {properties: {name: {type: string}}}
        broken: {$ref: "#/components/schemas/Gone"}
