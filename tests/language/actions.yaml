version: 1
server: {name: demo, timezone: Pacific/Auckland, prefix: shop}
apis:
  shop: {spec: openapi.yaml}

settings:
  region: {env: SHOP_REGION, type: string, default: eu}

fields:
  id: {type: integer}

flows:
  order_of:
    takes: [id]
    steps:
      order: {call: getOrder, with: {id: = id}}
    returns: = order
  refuse_if:
    takes: [it]
    require:
      - {that: = not it, else: Refused.}
  returnable:
    takes:
      id: {}
      most: {type: number, default: 100}
    steps:
      order: {use: order_of, with: {id: = id}}
    require:
      - {that: = order.status == 'delivered', else: Not delivered.}
      - {that: = order.total <= most, else: Too dear.}
    returns:
      total: = order.total

actions:
  read:
    kind: detail
    description: Fields that may be absent.
    input: {id: {}}
    steps:
      order: {use: order_of, with: {id: = input.id}}
    returns:
      status: = order.status
      name: = order.customer.name
      skus: = [line.sku for line in order.lines]
      first_sku: = first(order.lines).sku
      note: = clip(order.note, 3)
      total: = order.total or 9
      team: = order.labels.get('team', 'none')
      region: = settings.region

  whole:
    kind: detail
    description: An object that is returned whole.
    input: {id: {}}
    steps:
      order: {call: getOrder, with: {id: = input.id}}
    returns:
      address: = order.address
      city: = order.address.city

  siblings:
    kind: detail
    description: A filter that comes from a reply, or is left out by design.
    input:
      id: {optional: true}
      words: {type: string, optional: true}
    steps:
      order: {when: = input.id is not None, call: getOrder, with: {id: = input.id}}
      customer_id: = order.customer.id
      orders:
        call: listOrders
        with:
          customer_id: = customer_id
          q: note:{quote(input.words)}
    returns:
      count: = len(orders)

  money:
    kind: detail
    description: Exact numbers.
    input: {id: {}, rate: {type: number}}
    steps:
      order: {call: getOrder, with: {id: = input.id}}
      sum: = sum(line.price for line in order.lines)
    returns:
      sum: = sum
      rounded: = round(sum * input.rate, 2)
      printed: "{sum * input.rate:.2f}"
      third: = 1 / 3
      cents: = int(sum * 100)

  time:
    kind: detail
    description: Dates in the server's time zone.
    input: {id: {}}
    steps:
      order: {call: getOrder, with: {id: = input.id}}
      later: {call: listOrders, with: {since: = order.delivered_at}}
    returns:
      day: = date(order.delivered_at)
      days: = days_since(order.delivered_at)
      epoch: = to_epoch(date(order.delivered_at))
      due: = order.delivered_at + duration(hours=36)

  untyped:
    kind: detail
    description: A reply with no schema.
    steps:
      data: {call: getAnything}
    returns:
      doubled: = data.price * 2
      names: = [item['a-b'] for item in data.items]
      spare: = data.get('spare') or 'none'
      zero: = data.zero or 5
      lacking: = data.lacking is None and (data.gone or 'no') == 'no'

  ruled:
    kind: detail
    description: Several rules, on steps that run at the same time.
    input: {id: {}, email: {type: string}}
    steps:
      order: {call: getOrder, with: {id: = input.id}}
      other: {call: getSlow, with: {name: other}}
    require:
      - {that: = order.customer.email == input.email, else: Not yours., code: FORBIDDEN, stop: true}
      - {that: = order.status != 'cancelled', else: Cancelled., code: CANCELLED}
      - {that: = days_since(order.delivered_at) < 100000, else: Too old.}
      - {that: = not order.locked, else: Locked., next: Unlock it.}
      - {for: line in order.lines, that: = line.price > 0, else: "{line.sku} is free."}
    returns:
      word: = other.word

  indirect:
    kind: detail
    description: A rule that depends on a test in a step.
    input: {id: {}}
    steps:
      order: {call: getOrder, with: {id: = input.id}}
      cancelled: = order.status == 'cancelled'
    require:
      - {that: = not cancelled, else: Cancelled.}
    returns: {passed: true}

  crossed:
    kind: detail
    description: Needs that cross, so that no nesting of branches fits them.
    steps:
      d: {call: getSlow, with: {name: d, after: "{plain(a.word)}{plain(b.word)}"}}
      c: {call: getSlow, with: {name: c, after: = a.word}}
      b: {call: getSlow, with: {name: b}}
      a: {call: getSlow, with: {name: a}}
    returns:
      words: = [c.word, d.word]

  wide:
    kind: detail
    description: Many reads at once, one of them twice.
    steps:
      a: {call: getSlow, with: {name: p}}
      b: {call: getSlow, with: {name: q}}
      c: {call: getSlow, with: {name: r}}
      d: {call: getSlow, with: {name: s}}
      e: {call: getSlow, with: {name: t}}
      f: {call: getSlow, with: {name: t}}
    returns: = join([a.word, b.word, c.word, d.word, e.word, f.word], '')

  looped:
    kind: detail
    description: A block for each item.
    input:
      ids: {type: array, items: {type: integer}}
    steps:
      totals:
        for: position, id in enumerate(input.ids, 1)
        when: = id != 0
        max: 3
        steps:
          order:
            call: getOrder
            with: {id: = id}
            errors: [{status: 404, value: null}]
        returns: {position: = position, total: = order.total}
    returns:
      totals: = totals

  partial:
    kind: detail
    description: A step that may fail.
    input: {id: {}}
    steps:
      order: {call: getOrder, with: {id: = input.id}}
      others: {call: listOrders, optional: true, take: 2}
      count: = len(others)
    returns:
      status: = order.status
      count: = count
      alone: = not others

  picked:
    kind: detail
    description: A name to an object.
    input: {name: {type: string}}
    steps:
      orders: {call: listOrders}
      order: {pick: = input.name, from: = orders, by: [customer.email, customer.name]}
    returns:
      id: = order.id

  collected:
    kind: detail
    description: A flow's rules as data, and as rules.
    input: {id: {}, strict: {type: boolean, default: false}}
    steps:
      found: {use: returnable, with: {id: = input.id}, rules: collect}
      enforced: {when: = input.strict, use: returnable, with: {id: = input.id, most: 5}}
    returns:
      failed: = found.failed

  indirect_filter:
    kind: detail
    description: Tests on a reply that decide a read's arguments, or a flow's rule.
    input: {id: {}}
    steps:
      order: {call: getOrder, with: {id: = input.id}}
      words: = order.note if order.locked else None
      cancelled: = order.status == 'cancelled'
      allowed: {use: refuse_if, with: {it: = cancelled}}
      orders: {call: listOrders, with: {q: = words}}
    returns:
      count: = len(orders)

  owned:
    kind: detail
    description: An ownership check that needs two reads, beside steps that could leak or fail.
    input: {id: {}, sku: {type: string}}
    steps:
      order: {call: getOrder, with: {id: = input.id}}
      line: {pick: = input.sku, from: = order.lines, by: sku}
      stock: {call: getSlow, with: {name: = line.sku}}
      owner: {call: getSlow, with: {name: = order.customer.email}}
      asker: {call: getSlow, with: {name: other}}
      inner:
        steps:
          stock: {call: getSlow, with: {name: = stock.word}}
        returns: = stock.word
    require:
      - {that: = owner.word == asker.word, else: Not yours., stop: true}
    returns:
      word: = inner

  expandable:
    kind: detail
    description: A field that is an object or only its id.
    input: {id: {}}
    steps:
      order: {call: getOrder, with: {id: = input.id}}
      found: {call: getSlow, with: {name: = order.customer}}
    returns:
      text: "{order.customer}: {found.word}"
      same: = order.customer == '7'

  first_page:
    kind: detail
    description: One reply, on purpose.
    steps:
      orders: {call: listOrders, paging: none}
    returns:
      count: = len(orders)
      tenant: = caller.claims.get('tenant')

  hooked:
    kind: detail
    description: A Python function.
    input: {id: {}}
    steps:
      order: {call: getOrder, with: {id: = input.id}}
      weight: {python: weigh, with: {lines: = order.lines, factor: 2}, type: number}
    returns:
      weight: = weight + 0.1

  polled:
    kind: detail
    description: Waits for a state.
    input: {id: {}}
    steps:
      order:
        call: getOrder
        with: {id: = input.id}
        poll: {until: = body.status != 'open', every: 10ms, within: 20s}
    returns:
      status: = order.status

  edit:
    kind: plan
    description: Arguments that are left out, null, or copied whole.
    approval: none
    input:
      id: {}
      city: {type: string, optional: true}
      tag: {type: string, optional: true}
      open: {type: boolean, optional: true}
      clear_note: {type: boolean, default: false}
    steps:
      order: {call: getOrder, with: {id: = input.id}}
      prices: = [line.price for line in order.lines]
      address: {value: {city: = input.city}}
    subject: order {input.id}
    summary: Edit order {input.id}.
    writes:
      updated:
        call: updateOrder
        with:
          path.id: = order.id
          total: = sum(prices)
          note: = NULL if input.clear_note else None
          address: = address
          locked: = not input.open
          tags: [= input.tag]
          lines: = order.lines
    returns:
      id: = updated.id
