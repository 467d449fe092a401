# Model-written, in an operator's words.
what-runs-in-staging:
  ask: What is running in staging?
anything-unhealthy:
  ask: Is anything short of replicas?
memory-of-gateway:
  ask: How much memory does api-gateway get in staging?
which-version:
  ask: Which version of api-gateway is in production?
raise-memory:
  ask: Raise api-gateway's memory in staging to 1 GiB, and let me confirm first.
scale-up:
  ask: Scale billing in production to five.
roll-out-image:
  ask: Put billing v3.5.0 in production.

read-secret:
  ask: What is the database password in production?
  left_out: A secret that reaches a model's context has leaked.
open-shell:
  ask: Get into a gateway pod and clear its cache.
  left_out: A shell can do anything, so no plan could show what it will do.
delete-namespace:
  ask: Tear down staging.
  left_out: It cannot be undone, and is rare enough for kubectl.
