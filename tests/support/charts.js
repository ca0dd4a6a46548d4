// Small charts for the tests. Each is a map of its files.
const yaml = require("js-yaml");
const { IMAGE } = require("./lab/objects");

function chartFiles(name, version, templates, { values = {}, ...about } = {}) {
  const own = Object.entries(templates).map(([file, text]) => [`templates/${file}`, text]);
  return {
    "Chart.yaml": yaml.dump({ apiVersion: "v2", name, version, ...about }),
    "values.yaml": yaml.dump(values),
    ...Object.fromEntries(own),
  };
}

const WEB = `apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }}}
spec:
  replicas: {{ .Values.replicas }}
  selector: {matchLabels: {app: {{ .Release.Name }}}}
  template:
    metadata: {labels: {app: {{ .Release.Name }}, chart: "{{ .Chart.Version }}"}}
    spec:
      terminationGracePeriodSeconds: 1
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - {weight: 100, podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: {{ .Release.Name }}}}}}
      containers:
        - name: web
          image: {{ .Values.image }}
          readinessProbe: {httpGet: {port: 80}, periodSeconds: 2, timeoutSeconds: 5, initialDelaySeconds: {{ .Values.delay }}}
          env: [{name: URL, value: {{ printf "db://shop:%s@db" .Values.password | quote }}}]
          {{- if .Values.claim }}
          volumeMounts: [{name: data, mountPath: /data}]
      volumes: [{name: data, persistentVolumeClaim: {claimName: {{ .Release.Name }}}}]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: {{ .Release.Name }}}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}
          {{- end }}
---
apiVersion: v1
kind: Service
metadata: {name: {{ .Release.Name }}}
spec: {type: {{ .Values.type }}, selector: {app: {{ .Release.Name }}}, ports: [{port: 80}]}
`;

const hook = (name, events) =>
  `{apiVersion: v1, kind: ConfigMap, metadata: {name: ${name}, annotations: {helm.sh/hook: "${events}"}}}`;

/** The lab's web server behind a Service. Its image is named as a public one, which `images.registry` must move. */
function webChart(version) {
  const image = IMAGE.replace("registry.lab", "images.example.org");
  const values = { image, replicas: 1, delay: 0, password: "none", type: "ClusterIP", claim: false };
  return chartFiles("web", version, { "web.yaml": WEB, "test.yaml": hook("test", "test") }, { values });
}

module.exports = { chartFiles, hook, webChart };
