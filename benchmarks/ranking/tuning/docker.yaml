# Model-written and model-labelled. The ranking was tuned on the files of this folder.
spec: docker/swagger.yaml
requests:
  What is running right now?: [ContainerList]
  Why did the web container crash?: [ContainerLogs, ContainerInspect]
  Restart the api container.: [ContainerRestart]
  How much memory is postgres using?: [ContainerStats]
  Pull the latest nginx image.: [ImageCreate]
  Clean up unused images.: [ImagePrune]
  How much disk space is Docker taking?: [SystemDataUsage]
  Scale the worker service to 5 replicas.: [ServiceUpdate]
  Which volumes do we have?: [VolumeList]
  Get rid of the old redis container.: [ContainerDelete]
  Put the db container on the backend network.: [NetworkConnect]
  Are all the nodes healthy?: [NodeList]
  What version is the engine?: [SystemVersion]
  Shut down container 3f2a.: [ContainerStop]
  Give the cache container more memory.: [ContainerUpdate]
