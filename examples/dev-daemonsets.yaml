# The dev stack's DaemonSets. In the lab, both images are a web server that answers with its pod's name.
# `web` tolerates no taint, so it runs only on untainted workers.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: web
spec:
  selector:
    matchLabels: { app: web }
  template:
    metadata:
      labels: { app: web }
    spec:
      containers:
        - name: web
          image: registry.lab/k8s/music:v3
          readinessProbe:
            httpGet: { port: 80 }
            periodSeconds: 2
---
# `log-agent` tolerates every NoSchedule taint, so it runs on every node.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: log-agent
spec:
  selector:
    matchLabels: { app: log-agent }
  template:
    metadata:
      labels: { app: log-agent }
    spec:
      tolerations:
        - { operator: Exists, effect: NoSchedule }
      containers:
        - name: log-agent
          image: registry.lab/fluentd_elasticsearch/fluentd:v2.5.2
