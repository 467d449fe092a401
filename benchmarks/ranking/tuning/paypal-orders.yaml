# Model-written and model-labelled. The ranking was tuned on the files of this folder.
spec: paypal-orders/checkout_orders_v2.json
requests:
  Start a checkout for 25 USD: [orders.create]
  Has the buyer approved order 5O19?: [orders.get]
  Change the shipping address on order 5O19: [orders.patch]
  Collect the money for order 8XK2: [orders.capture]
  Put a hold on the funds for this order: [orders.authorize]
  Add the UPS tracking number 1Z999 to the order: [orders.track.create]
  The tracking number was wrong, correct it: [orders.trackers.patch]
  The buyer wants to pay with this card, confirm it: [orders.confirm]
