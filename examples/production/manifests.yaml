# A pod asks for the GPU pool with `runtimeClassName: nvidia`.
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: { name: nvidia }
handler: nvidia
scheduling:
  nodeSelector: { pool: gpu }
  tolerations: [{ key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }]
---
# Whoever the issuer puts in the group "platform" may read all but Secrets.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: platform-reads }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view }
subjects: [{ apiGroup: rbac.authorization.k8s.io, kind: Group, name: "oidc:platform" }]
