openapi: 3.1.0
info: {title: Desk, version: "1"}
servers:
  - url: http://127.0.0.1:1
paths:
  /tickets:
    get:
      operationId: listTickets
      parameters:
        - {name: owner, in: query, schema: {type: string}}
        - {name: number, in: query, schema: {type: integer}}
        - {name: year, in: query, schema: {type: integer}}
        - {name: labels, in: query, schema: {type: array, items: {type: string}}}
      responses:
        "200":
          description: Tickets
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Ticket"}}
  /ticket:
    get:
      operationId: getTicket
      responses:
        "200":
          description: A ticket
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Ticket"}
    delete:
      operationId: deleteTicket
      responses:
        "204": {description: Deleted}
  /attachment:
    get:
      operationId: getAttachment
      responses:
        "200":
          description: A file
          content:
            application/octet-stream:
              schema: {type: string, format: binary}
components:
  schemas:
    Ticket:
      type: object
      properties:
        id: {type: integer}
        cost: {type: number}
        opened: {type: string, format: date-time}
        text: {type: string}
        comments: {type: array, items: {type: string}}
        extra: {}
