# Model-written, in an operator's words.
what-runs-in-staging:
  ask: What is running in staging?
  given:
    listAppsV1NamespacedDeployment:
      replies:
        - with: {namespace: staging}
          body: [{metadata: {namespace: staging, name: api-gateway}}]
  calls:
    - tool: list_deployments
      with: {namespace: staging}
      expect: {items: [{deployment: api-gateway}]}
  answer: [api-gateway]

anything-unhealthy:
  ask: Is anything short of replicas?
  given:
    listAppsV1DeploymentForAllNamespaces:
      - {metadata: {name: api-gateway}, spec: {replicas: 2}, status: {readyReplicas: 2}}
      - {metadata: {name: billing}, spec: {replicas: 3}, status: {readyReplicas: null}}
  calls:
    - tool: list_deployments
      with: {only_unready: true}
      expect: {items: [{deployment: billing, ready_replicas: 0}]}
  answer: [billing]

memory-of-gateway:
  ask: How much memory does api-gateway get in staging?
  given:
    readAppsV1NamespacedDeployment:
      metadata: {namespace: staging, name: api-gateway, resourceVersion: "41"}
      spec:
        replicas: 2
        template:
          spec:
            containers:
              - name: gateway
                resources: {limits: {memory: 512Mi}, requests: {memory: 128Mi}}
  calls:
    - tool: describe_deployment
      with: {namespace: staging, deployment: api-gateway}
      expect: {containers: [{container: gateway, memory_limit: 512Mi}]}
  answer: ["512"]

which-version:
  ask: Which version of api-gateway is in production?

raise-memory:
  ask: Raise api-gateway's memory in staging to 1 GiB, and let me confirm first.
  given:
    readAppsV1NamespacedDeployment:
      metadata: {namespace: staging, name: api-gateway, resourceVersion: "41"}
      spec:
        replicas: 2
        template:
          spec:
            containers:
              - name: gateway
                resources: {limits: {memory: 512Mi}, requests: {memory: 128Mi}}
  calls:
    - tool: plan_deployment_change
      with: {namespace: staging, deployment: api-gateway, memory_limit: 1Gi}
      expect: {preview: [{setting: gateway memory limit, before: 512Mi, after: 1Gi}]}
    - tool: apply_deployment_change
  sends:
    - call: patchAppsV1NamespacedDeployment
      with: {namespace: staging, name: api-gateway}
      body:
        metadata: {resourceVersion: "41"}
        spec:
          template: {spec: {containers: [{name: gateway, resources: {limits: {memory: 1Gi}}}]}}

scale-up:
  ask: Scale billing in production to five.
  given:
    readAppsV1NamespacedDeployment: {metadata: {resourceVersion: "41"}, spec: {replicas: 3}}
  calls:
    - tool: plan_deployment_change
      with: {namespace: production, deployment: billing, replicas: 5}
      expect: {summary: "Change billing in production: replicas from 3 to 5."}
    - tool: apply_deployment_change
  sends:
    - call: patchAppsV1NamespacedDeployment
      with: {namespace: production, name: billing}
      body: {metadata: {resourceVersion: "41"}, spec: {replicas: 5}}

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
