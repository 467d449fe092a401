# Each request whose id starts with `wrong` states something that is not so, and must fail.
version: 1
server: {name: library, timezone: Pacific/Kiritimati}
settings:
  branch: {env: LIBRARY_BRANCH, type: string, pattern: "^[A-Z]{3}$"}
apis:
  catalogue:
    spec: openapi.yaml
    auth: {query: {key: CATALOGUE_KEY}}
    paging: {offset: start, size: count, max_size: 2, total: "= int(headers['x-total'])"}
  desk:
    spec: openapi.yaml
    auth: {oauth2: {token_url: "https://login.library.invalid/token", client_id: DESK_ID, client_secret: DESK_SECRET}}
    with: {branch: = settings.branch}
    paging: {token: after, next: = body.result.next, items: = body.result.loans}
    failed_when: = body.ok == False or body.errors

actions:
  list_books:
    kind: list
    description: Books.
    input:
      genres: {type: array, items: {type: string}, optional: true}
    steps:
      books: {api: catalogue, call: listBooks, with: {genres: = input.genres}}
    rows: {from: = books, as: book, returns: {title: = book.title}}
    returns: {count: = total(books)}
  list_loans:
    kind: list
    description: Loans.
    rows:
      api: desk
      call: listLoans
      as: loan
      returns: {days_out: = days_since(from_epoch(loan.started)), days_late: = days_since(loan.due_on)}
  move:
    kind: plan
    description: Take a book off its shelf, at a new price.
    input:
      isbn: {type: string}
      price: {type: number}
    subject: book {input.isbn}
    summary: Price {input.isbn} at {input.price}.
    writes:
      moved:
        api: catalogue
        call: updateBook
        with: {path.isbn: = input.isbn, If-Match: v1, price: = input.price, shelf: = NULL}
    after:
      book: {api: catalogue, call: getBook, with: {isbn: = input.isbn}}
    returns: {price: = book.price}
  lend:
    kind: write
    description: Lend books.
    input:
      isbns: {type: array, items: {type: string}}
      due_on: {type: string, format: date}
    subject: loans
    writes:
      loan:
        api: desk
        call: createLoan
        with: {isbns: = input.isbns, due_on: = input.due_on, deposit: 2.50, reader: {card: 7, child: false}}
    returns: {loan_id: = loan.id}

  # No scenario calls these.
  newest_book:
    kind: detail
    description: The newest book, and its blurb.
    steps:
      book: {api: catalogue, call: getNewestBook}
      blurb: {api: catalogue, call: getBlurb, with: {isbn: = book.isbn}}
    returns: {title: = book.title, sequel: = book.sequel.title, blurb: = blurb}
  get_book:
    kind: detail
    description: One book.
    input:
      isbn: {type: string, pattern: '^97[89]-\d+-[^a-z]$', minLength: 12}
      copies: {type: integer, exclusiveMinimum: 10, multipleOf: 5}
    steps:
      book: {api: catalogue, call: getBook, with: {isbn: = input.isbn}}
    returns: {title: = book.title, copies: = input.copies}
  get_dear_book:
    kind: detail
    description: One book, if it is dear.
    input:
      isbn: {type: string}
    steps:
      book: {api: catalogue, call: getBook, with: {isbn: = input.isbn}}
    require: [{that: = book.price > 100, else: It is cheap.}]
    returns: {title: = book.title}
  check_password:
    kind: detail
    description: An input for which no sample can be made.
    input:
      word: {type: string, pattern: "^(?!.*[1aA]).+$"}
    returns: {word: = input.word}
  discard:
    kind: plan
    description: Discard a book.
    input:
      isbn: {type: string}
    subject: book {input.isbn}
    summary: Discard {input.isbn}.
    writes:
      gone: {api: catalogue, call: deleteBook, with: {isbn: = input.isbn}}
    returns: {isbn: = input.isbn}

requests:
  paged:
    ask: "Books with \"quotes\", a \\ and {braces} '''\n# on two lines"
    given: &five-books
      listBooks:
        replies:
          - with: {genres: [crime, poetry]}
            body: [{title: A}, {title: B}, {title: C}, {title: D}, {title: '"); raise SystemExit("'}]
    calls:
      - tool: list_books
        with: {genres: [crime, poetry]}
        expect: {count: 5, items: [{title: A}, {title: B}, {title: C}, {title: D}, {title: {contains: SystemExit}}]}
      - tool: list_books
        with: {genres: [crime]}
        expect: {count: 0, items: []}
  relative-times:
    ask: What is overdue?
    given:
      listLoans: [{started: 3 weeks ago, due_on: 2 days ago}, {started: now, due_on: in 14 days}]
    calls:
      - tool: list_loans
        expect: {items: [{days_out: 21, days_late: 2}, {days_out: 0, days_late: -14}], next_cursor: null}
  failure-in-a-200:
    ask: What is overdue?
    given:
      listLoans: {ok: false}
    calls: [{tool: list_loans, error: UPSTREAM_REJECTED}]
  form:
    ask: Lend two books.
    calls: &lend [{tool: lend, with: {isbns: [a, b], due_on: in 3 days}, expect: {loan_id: 1, repeated: null}}]
    sends: &lent
      - call: createLoan
        with: {isbns: [a, b], due_on: in 3 days, deposit: 2.5, reader: {card: 7, child: false}}
  same-write-in-a-new-scenario:
    ask: Lend them again.
    calls: *lend
    sends: *lent
  state-after-a-write:
    ask: Reprice a/b.
    given:
      getBook:
        replies:
          - {after: updateBook, body: {price: 9.99}}
          - body: {price: 1}
    calls:
      - {tool: get_dear_book, with: {isbn: a/b}, error: RULE_FAILED, expect: cheap}
      - {tool: plan_move, with: {isbn: a/b, price: 9.99}}
      - {tool: apply_move, expect: {price: 9.99}}
    sends:
      - {call: updateBook, with: {path.isbn: a/b, If-Match: v1}, body: {price: 9.99, shelf: null}}

  wrong-value:
    ask: Books.
    given: *five-books
    calls: [{tool: list_books, with: {genres: [crime, poetry]}, expect: {count: 4}}]
  wrong-length:
    ask: Books.
    given: *five-books
    calls: [{tool: list_books, with: {genres: [crime, poetry]}, expect: {items: [{title: A}]}}]
  wrong-success:
    ask: Books.
    given: {listBooks: {replies: [{status: 400}]}}
    calls: [{tool: list_books}]
  wrong-error:
    ask: Books.
    calls: [{tool: list_books, error: NOT_FOUND}]
  wrong-missing-write:
    ask: Lend two books.
    calls: [{tool: list_loans}]
    sends: *lent
  wrong-unstated-field:
    ask: Reprice a.
    calls: [{tool: plan_move, with: {isbn: a, price: 9.99}}, {tool: apply_move}]
    sends: [{call: updateBook, with: {path.isbn: a, If-Match: v1, price: 9.99}}]
  wrong-form-value:
    ask: Lend two books.
    calls: *lend
    sends: [{call: createLoan, with: {isbns: [b, a], due_on: in 3 days, deposit: 2.5, reader: {card: 7, child: false}}}]
