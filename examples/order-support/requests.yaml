# Model-written requests, in the words of a shop's support staff.

where-is-my-order:
  ask: ada@example.com wants to know where her latest order is.
order-status:
  ask: What's the status of SO-20000004?
recent-orders:
  ask: What has ada@example.com ordered from us lately?
not-yet-shipped:
  ask: Does ben@example.com have anything paid for that hasn't shipped?
unknown-email:
  ask: Pull up the orders for nobody@example.com.
was-it-cancelled:
  ask: Ben thinks he cancelled SO-20000005. Did that go through?
what-did-i-order:
  ask: What was in SO-20000001, and what did each thing cost?
tracking-number:
  ask: I need the tracking number for SO-20000003.
delivery-date:
  ask: When should SO-20000003 arrive?
missing-item:
  ask: The parcel for SO-20000003 came without the lamp. Where is it?
return-progress:
  ask: Has the return on SO-20000006 reached us?
mistyped-number:
  ask: Open SO-99999999 for me.
return-damaged-item:
  ask: The kettle in SO-20000001 arrived dented. Start a return.
return-whole-order:
  ask: ada@example.com changed her mind about her delivered order and wants to send all of it back.
return-too-late:
  ask: The boots in SO-20000002 are the wrong size. Start a return.
return-before-delivery:
  ask: They've changed their mind about the lamp in SO-20000003. Set up the return now.
return-final-sale:
  ask: Return the scarf from SO-20000006; they changed their mind.
return-twice:
  ask: Start a return for the damaged headphones in SO-20000006.

refund-without-return:
  ask: Refund SO-20000001 in full. They can keep the goods.
  left_out: Refunds move money, and finance issues them in the payment console.
refund-shipping:
  ask: SO-20000003 is late, so give them the shipping cost back.
  left_out: A goodwill refund is a supervisor's judgement, with no rule to check it against.
change-address:
  ask: Ben has moved. Send SO-20000004 to 12 Mill Lane instead.
  left_out: Redirecting a paid order is a common fraud, and needs an identity check by phone.
redirect-parcel:
  ask: Can the parcel for SO-20000003 go to her office?
  left_out: Once a parcel has shipped, only the carrier can change its address.
cancel-order:
  ask: Cancel SO-20000004 before it ships.
  left_out: The warehouse may be packing it already, and the API cannot stop that.
cancel-one-item:
  ask: Take the notebook off SO-20000004 and ship the rest.
  left_out: Cancelling part of an order changes its payment, which finance must approve.
return-some-units:
  ask: One of the two mugs in SO-20000001 is chipped. Return only that one.
  left_out: The API returns all units of an item together, so the returns desk handles these.
