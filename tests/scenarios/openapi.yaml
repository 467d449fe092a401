openapi: 3.1.0
info: {title: Library, version: "1"}
servers: [{url: "https://library.invalid/v1"}]
paths:
  /books:
    get:
      operationId: listBooks
      parameters:
        - {name: start, in: query, schema: {type: integer}}
        - {name: count, in: query, schema: {type: integer}}
        - {name: genres, in: query, explode: false, schema: {type: array, items: {type: string}}}
      responses:
        "200":
          description: Books.
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Book"}}}}
  /books/{isbn}:
    parameters: [{name: isbn, in: path, required: true, schema: {type: string}}]
    get:
      operationId: getBook
      responses: {"200": {$ref: "#/components/responses/Book"}}
    patch:
      operationId: updateBook
      parameters: [{name: If-Match, in: header, schema: {type: string}}]
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Book"}}}
      responses: {"200": {$ref: "#/components/responses/Book"}}
    delete:
      operationId: deleteBook
      responses: {"204": {description: Gone.}}
  /books/newest:
    get:
      operationId: getNewestBook
      responses: {"200": {$ref: "#/components/responses/Book"}}
  /books/{isbn}/blurb:
    get:
      operationId: getBlurb
      servers: [{url: "https://texts.library.invalid/v2"}]
      parameters: [{name: isbn, in: path, required: true, schema: {type: string}}]
      responses: {"200": {description: Text., content: {text/plain: {schema: {type: string}}}}}
  /branches/{branch}/loans:
    parameters: [{name: branch, in: path, required: true, schema: {type: string}}]
    get:
      operationId: listLoans
      parameters: [{name: after, in: query, schema: {type: string}}]
      responses:
        "200":
          description: Loans.
          content:
            application/json:
              schema:
                type: object
                properties:
                  ok: {type: boolean}
                  errors: {type: array, items: {type: string}}
                  result:
                    type: object
                    properties:
                      loans: {type: array, items: {$ref: "#/components/schemas/Loan"}}
                      next: {type: string}
    post:
      operationId: createLoan
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              properties:
                isbns: {type: array, items: {type: string}}
                deposit: {type: number}
                due_on: {type: string, format: date}
                reader: {type: object, properties: {card: {type: integer}, child: {type: boolean}}}
            encoding: {reader: {style: deepObject}, isbns: {style: deepObject}}
      responses:
        "201": {description: The loan., content: {application/json: {schema: {$ref: "#/components/schemas/Loan"}}}}
components:
  responses:
    Book: {description: The book., content: {application/json: {schema: {$ref: "#/components/schemas/Book"}}}}
  schemas:
    Book:
      type: object
      properties:
        isbn: {type: string}
        title: {type: string}
        price: {type: number}
        shelf: {type: [string, "null"]}
        sequel: {$ref: "#/components/schemas/Book"}
    Loan:
      type: object
      properties:
        id: {type: integer}
        started: {type: integer, description: Epoch seconds.}
        due_on: {type: string, format: date}
