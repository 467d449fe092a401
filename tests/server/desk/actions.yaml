version: 1
server:
  name: desk
  instructions: A help desk.
apis:
  shop:
    spec: openapi.yaml
    auth: {bearer: SHOP_TOKEN}
roles:
  viewer: Reads.
  agent: Reads and deletes.
profiles:
  triage: [find_tickets, delete_ticket]
settings:
  region: {env: DESK_REGION, type: string, enum: [eu, us], default: eu}
  ceiling: {env: DESK_CEILING, type: number, minimum: 0}
resources:
  policy:
    uri: desk://policy
    description: The rules.
    mime_type: text/markdown
    roles: [viewer, agent]
    file: policy.md
  newest:
    uri: desk://newest
    description: The newest ticket.
    roles: [agent]
    call: getTicket
actions:
  echo:
    kind: detail
    description: Gives its arguments back.
    roles: [viewer, agent]
    input:
      code: {type: string, pattern: '^T-\d+$'}
      count: {type: integer, minimum: 1, default: 3}
      amount: {type: number, optional: true}
      price: {type: number, multipleOf: 0.01, optional: true}
      state: {type: string, enum: [open, closed], optional: true}
      email: {type: string, format: email, optional: true}
      day: {type: string, format: date, optional: true}
      at: {type: string, format: date-time, optional: true}
      note: {type: string, minLength: 0, optional: true}
      tags: {type: array, items: {type: string}, optional: true}
      address:
        type: object
        optional: true
        properties:
          city: {type: string}
          country: {type: string, default: NL}
        required: [city]
    returns:
      given: = input
  find_tickets:
    kind: list
    description: Find tickets.
    roles: [viewer, agent]
    input:
      owner: {type: string, optional: true}
      number: {type: integer, optional: true}
      year: {type: integer, optional: true}
      labels: {type: array, items: {type: string}, optional: true}
    at_least_one: [owner, [number, year]]
    rows:
      call: listTickets
      with:
        owner: = input.owner
        number: = input.number
        year: = input.year
        labels: = input.labels
      as: ticket
      limit: 2
      returns:
        id: = ticket.id
  get_ticket:
    kind: detail
    title: One ticket
    description: Show a ticket.
    roles: [viewer, agent]
    max_bytes: 2000
    links: [policy, newest]
    steps:
      ticket:
        call: getTicket
    returns:
      id: = ticket.id
      cost: = ticket.cost
      opened: = ticket.opened
      text: = ticket.text
      comments: = ticket.comments
      extra: = ticket.extra
  get_attachment:
    kind: detail
    description: Fetch the attachment.
    roles: [viewer, agent]
    steps:
      file:
        call: getAttachment
    returns:
      file: = file
  who_am_i:
    kind: detail
    description: The caller and the settings.
    roles: [viewer, agent]
    returns:
      id: = caller.id
      roles: = caller.roles
      region: = settings.region
      ceiling: = settings.ceiling
  run_hook:
    kind: detail
    description: Runs a hook that prints, and may crash.
    roles: [agent]
    input:
      text: {type: string}
    steps:
      shouted:
        python: shout
        with:
          text: = input.text
        type: string
    returns:
      shouted: = shouted
  delete_ticket:
    kind: plan
    description: Delete the ticket.
    roles: [agent]
    approval: none
    subject: the ticket
    summary: Delete the ticket.
    writes:
      deleted:
        call: deleteTicket
    returns:
      deleted: true
