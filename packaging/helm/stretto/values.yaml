image:
  repository: stretto # built from the Dockerfile, and pushed to where your cluster pulls from
  tag: "" # the chart's appVersion
  pullPolicy: IfNotPresent
  pullSecrets: []

# password: TLS and a password file, with TLS between the nodes too.
# custom:   plain HTTP, with the log-ins that `config` sets up, as behind a proxy that has TLS.
# none:     plain HTTP, and whoever can connect is any user.
auth: password

# A Secret of your own, in place of the one that the chart makes at first and then keeps. It has the key `secret`,
# which the nodes share; and for `auth: password`, `password.db` and `server.pem`.
existingSecret: ""

# The catalog `lake`: an s3:// prefix, or a claim that every node can mount at once.
data:
  location: ""
  existingClaim: ""

config: {} # config.properties, as NAME: VALUE
catalogs: {} # NAME: the text of catalog/NAME.properties
files: {} # NAME: the text of another file of etc/, such as access-control.properties
queryLog: true # on the coordinators' standard output

service:
  type: ClusterIP
  port: 0 # 8443 with `auth: password`, else 8080
  hosts: [] # the names by which clients reach it, beside the Service's own
  annotations: {}
clusterDomain: cluster.local

# For every node.
env: []
envFrom: []
serviceAccountName: ""
drainSeconds: 900 # that a pod has to finish its queries before it is killed

# A node uses 80% of its memory limit, and a thread for each CPU of its limit or else of the machine.
coordinators:
  replicas: 1
  resources:
    requests: {cpu: "1", memory: 4Gi}
    limits: {memory: 4Gi}
  spill: {emptyDir: {}} # any source of a volume
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

workers:
  replicas: 2 # with none, the coordinators do the work
  autoscaling:
    enabled: false
    minReplicas: 1
    maxReplicas: 10
    cpuPercent: 70
  resources:
    requests: {cpu: "2", memory: 8Gi}
    limits: {memory: 8Gi}
  spill: {emptyDir: {}}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
