version: 1
server:
  name: payments
apis:
  shop:
    spec: openapi.yaml
    auth: {bearer: SHOP_TOKEN}
    idempotency: {field: Idempotency-Key}
    error_message: = body.detail
    timeout: 20s
roles:
  agent: Helps customers.
  supervisor: Approves large refunds.
  viewer: Changes nothing.
fields:
  order: {type: string}
  text: {type: string}

actions:
  refund:
    kind: plan
    description: Refund what is left of an order.
    roles: [agent]
    input:
      order: {}
      text: {default: damaged}
    steps:
      order:
        call: getOrder
        with:
          order: = input.order
      amount: = order.total - order.refunded
    already_done:
      when: = amount == 0
      say: Order {input.order} is refunded in full.
    require:
      - that: = order.status == 'delivered'
        else: Order {input.order} is {order.status}.
      - that: = now < order.closes_at
        else: Refunds of order {input.order} have closed.
    subject: order {input.order}
    summary: Refund {amount:.2f} {order.currency} for order {input.order} ({input.text}).
    preview:
      paid: = order.total
      refunded before: = order.refunded
      reason: = input.text
    unchanged: [= order.address]
    approval:
      role: supervisor
      when: = amount > 200
    writes:
      refunds:
        call: createRefund
        with:
          order: = input.order
          amount: = amount
          text: = input.text
        expect:
          that: = body.state == 'made'
          else: The refund is {body.state}.
    after:
      balance:
        call: getBalance
        with:
          order: = input.order
    returns:
      id: = refunds.id
      left: = balance.amount

  charge:
    kind: plan
    description: Charge for an order. The API takes an idempotency key.
    roles: [agent]
    input:
      order: {}
    steps:
      order:
        call: getOrder
        with:
          order: = input.order
    subject: order {input.order}
    summary: Charge {order.total:.2f} for order {input.order}.
    expires: 5m
    writes:
      charges:
        call: createCharge
        with:
          order: = input.order
          amount: = order.total
          at: = now
    returns:
      id: = charges.id

  remind:
    kind: plan
    description: Send a reminder. A read can prove that it went.
    roles: [agent]
    input:
      order: {}
    steps:
      order:
        call: getOrder
        with:
          order: = input.order
    subject: order {input.order}
    summary: Send a reminder for order {input.order}.
    approval: none
    destructive: false
    writes:
      reminders:
        call: createReminder
        with:
          order: = input.order
          text: Please pay.
        if_unsure:
          call: getOrder
          with:
            order: = input.order
          done: = body.reminders > order.reminders
    returns:
      id: = reminders.id

  ship:
    kind: plan
    description: Hold the stock of an order, and ship it.
    roles: [agent]
    together: A shipment needs a hold.
    input:
      order: {}
    steps:
      order:
        call: getOrder
        with:
          order: = input.order
    subject: order {input.order}
    summary: Ship order {input.order} to {order.address}.
    writes:
      holds:
        call: createHold
        with:
          order: = input.order
        errors:
          - status: 409
            value: {id: earlier}
        undo:
          call: deleteHold
          with:
            order: = input.order
            hold: = body.id
      shipments:
        call: createShipment
        with:
          order: = input.order
          hold: = holds.id
          text: = order.address
        errors:
          - status: 409
            say: The hold is not ready.
            retryable: true
        if_unsure:
          call: getTracking
          with:
            order: = input.order
            hold: = holds.id
          done: = body.state == 'shipped'
    returns:
      id: = shipments.id

  flag:
    kind: plan
    description: Put a note on several orders.
    roles: [agent]
    together: One request covers them all.
    input:
      orders: {type: array, items: {type: string}}
    subject: = [f'order {order}' for order in input.orders]
    summary: Flag {join(input.orders)}.
    writes:
      notes:
        for: order in input.orders
        when: = order != 'none'
        on_error: continue
        call: createNote
        with:
          order: = order
          text: Flagged.
        errors:
          - status: 409
            value: {id: earlier}
    returns:
      ids: = [note.id for note in notes]

  add_note:
    kind: write
    description: Add a note to an order that is not closed.
    roles: [agent]
    destructive: false
    input:
      order: {}
      text: {}
    steps:
      order:
        call: getOrder
        with:
          order: = input.order
    require:
      - that: = order.status != 'closed'
        else: Order {input.order} is closed.
    subject: order {input.order}
    writes:
      note:
        call: createNote
        with:
          order: = input.order
          text: = input.text
    returns:
      id: = note.id

  set_address:
    kind: write
    description: Set the address of an order.
    roles: [agent]
    input:
      order: {}
      text: {}
    subject: order {input.order}
    writes:
      address:
        call: setAddress
        with:
          order: = input.order
          text: = input.text
    returns:
      id: = address.id

  create_label:
    kind: write
    description: Buy a shipping label.
    roles: [agent]
    input:
      order: {}
    subject: order {input.order}
    writes:
      label:
        call: createLabel
        with:
          order: = input.order
    returns:
      label: = label
