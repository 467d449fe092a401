# Model-written and model-labelled. The ranking was tuned on the files of this folder.
spec: kubernetes-2018/swagger.json
requests:
  What pods are running in staging?: [listNamespacedPod]
  Why is pod api-7d9f crashing?: [readNamespacedPod, readNamespacedPodLog, readNamespacedPodStatus]
  Get the logs from the checkout pod: [readNamespacedPodLog]
  Scale web to 6 replicas:
    - "PUT /apis/apps/v1/namespaces/{namespace}/deployments/{name}"
    - "PATCH /apis/apps/v1/namespaces/{namespace}/deployments/{name}"
    - "PUT /apis/apps/v1/namespaces/{namespace}/deployments/{name}/scale"
    - "PATCH /apis/apps/v1/namespaces/{namespace}/deployments/{name}/scale"
    - "PUT /apis/apps/v1beta1/namespaces/{namespace}/deployments/{name}"
    - "PATCH /apis/apps/v1beta1/namespaces/{namespace}/deployments/{name}"
    - "PUT /apis/apps/v1beta1/namespaces/{namespace}/deployments/{name}/scale"
    - "PATCH /apis/apps/v1beta1/namespaces/{namespace}/deployments/{name}/scale"
    - "PUT /apis/apps/v1beta2/namespaces/{namespace}/deployments/{name}"
    - "PATCH /apis/apps/v1beta2/namespaces/{namespace}/deployments/{name}"
    - "PUT /apis/apps/v1beta2/namespaces/{namespace}/deployments/{name}/scale"
    - "PATCH /apis/apps/v1beta2/namespaces/{namespace}/deployments/{name}/scale"
    - "PUT /apis/extensions/v1beta1/namespaces/{namespace}/deployments/{name}"
    - "PATCH /apis/extensions/v1beta1/namespaces/{namespace}/deployments/{name}"
    - "PUT /apis/extensions/v1beta1/namespaces/{namespace}/deployments/{name}/scale"
    - "PATCH /apis/extensions/v1beta1/namespaces/{namespace}/deployments/{name}/scale"
  Bounce the pod worker-2: [deleteNamespacedPod]
  Roll out image v2.3 on the api deployment:
    - "PUT /apis/apps/v1/namespaces/{namespace}/deployments/{name}"
    - "PATCH /apis/apps/v1/namespaces/{namespace}/deployments/{name}"
    - "PUT /apis/apps/v1beta1/namespaces/{namespace}/deployments/{name}"
    - "PATCH /apis/apps/v1beta1/namespaces/{namespace}/deployments/{name}"
    - "PUT /apis/apps/v1beta2/namespaces/{namespace}/deployments/{name}"
    - "PATCH /apis/apps/v1beta2/namespaces/{namespace}/deployments/{name}"
    - "PUT /apis/extensions/v1beta1/namespaces/{namespace}/deployments/{name}"
    - "PATCH /apis/extensions/v1beta1/namespaces/{namespace}/deployments/{name}"
  Roll back the frontend deployment:
    - "POST /apis/apps/v1beta1/namespaces/{namespace}/deployments/{name}/rollback"
    - "POST /apis/extensions/v1beta1/namespaces/{namespace}/deployments/{name}/rollback"
  Has the payments deployment finished rolling out?:
    - "GET /apis/apps/v1/namespaces/{namespace}/deployments/{name}"
    - "GET /apis/apps/v1/namespaces/{namespace}/deployments/{name}/status"
    - "GET /apis/apps/v1beta1/namespaces/{namespace}/deployments/{name}"
    - "GET /apis/apps/v1beta1/namespaces/{namespace}/deployments/{name}/status"
    - "GET /apis/apps/v1beta2/namespaces/{namespace}/deployments/{name}"
    - "GET /apis/apps/v1beta2/namespaces/{namespace}/deployments/{name}/status"
    - "GET /apis/extensions/v1beta1/namespaces/{namespace}/deployments/{name}"
    - "GET /apis/extensions/v1beta1/namespaces/{namespace}/deployments/{name}/status"
  List every deployment in the cluster:
    - GET /apis/apps/v1/deployments
    - GET /apis/apps/v1beta1/deployments
    - GET /apis/apps/v1beta2/deployments
    - GET /apis/extensions/v1beta1/deployments
  How many nodes do we have?: [listNode]
  Cordon node ip-10-0-3-7: [replaceNode, patchNode]
  How much memory does node gke-1 have?: [readNode, readNodeStatus]
  Make a namespace for the data team: [createNamespace]
  Tear down the preview-412 namespace: [deleteNamespace]
  Any warning events in prod?:
    - "GET /api/v1/namespaces/{namespace}/events"
    - "GET /apis/events.k8s.io/v1beta1/namespaces/{namespace}/events"
  What's in the app-settings config map?: [readNamespacedConfigMap]
  Change LOG_LEVEL to debug in the configmap: [replaceNamespacedConfigMap, patchNamespacedConfigMap]
  Store the Stripe key as a secret in prod: [createNamespacedSecret]
  Expose the api on port 80 with a service: [createNamespacedService]
  Which hostnames do our ingresses serve?: [listIngressForAllNamespaces, listNamespacedIngress]
  Run the database migration as a one-off job: [createNamespacedJob]
  Suspend the nightly-report cron job:
    - "PUT /apis/batch/v1beta1/namespaces/{namespace}/cronjobs/{name}"
    - "PATCH /apis/batch/v1beta1/namespaces/{namespace}/cronjobs/{name}"
    - "PUT /apis/batch/v2alpha1/namespaces/{namespace}/cronjobs/{name}"
    - "PATCH /apis/batch/v2alpha1/namespaces/{namespace}/cronjobs/{name}"
  Which cron jobs are there in ops?:
    - "GET /apis/batch/v1beta1/namespaces/{namespace}/cronjobs"
    - "GET /apis/batch/v2alpha1/namespaces/{namespace}/cronjobs"
  Did the backup job succeed?: [readNamespacedJob, readNamespacedJobStatus]
  Request a 50Gi disk for postgres: [createNamespacedPersistentVolumeClaim]
  Which persistent volumes are unbound?: [listPersistentVolume]
  Autoscale web between 2 and 10 pods:
    - "POST /apis/autoscaling/v1/namespaces/{namespace}/horizontalpodautoscalers"
    - "POST /apis/autoscaling/v2beta1/namespaces/{namespace}/horizontalpodautoscalers"
    - "POST /apis/autoscaling/v2beta2/namespaces/{namespace}/horizontalpodautoscalers"
  What's the quota for the dev namespace?: [listNamespacedResourceQuota, readNamespacedResourceQuota]
  Give Alice the admin role in the dev namespace:
    - "POST /apis/rbac.authorization.k8s.io/v1/namespaces/{namespace}/rolebindings"
    - "POST /apis/rbac.authorization.k8s.io/v1alpha1/namespaces/{namespace}/rolebindings"
    - "POST /apis/rbac.authorization.k8s.io/v1beta1/namespaces/{namespace}/rolebindings"
  Am I allowed to delete pods?:
    - POST /apis/authorization.k8s.io/v1/selfsubjectaccessreviews
    - POST /apis/authorization.k8s.io/v1/selfsubjectrulesreviews
    - POST /apis/authorization.k8s.io/v1beta1/selfsubjectaccessreviews
    - POST /apis/authorization.k8s.io/v1beta1/selfsubjectrulesreviews
  Create a service account for CI: [createNamespacedServiceAccount]
  Open a shell in the redis pod: [connectGetNamespacedPodExec, connectPostNamespacedPodExec]
  What version of Kubernetes is this?: [getCode]
  Approve the pending certificate request: [replaceCertificateSigningRequestApproval]
