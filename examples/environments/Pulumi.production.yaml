# Its secrets are added by:
#   pulumi config set --stack production --secret --path muster:ssh.key <production.key
#   pulumi config set --stack production --secret --path muster:ssh.sudoPassword
config:
  muster:inventory: cluster.yaml
  muster:protect: true
  muster:hosts:
    cp1: { address: 198.51.100.30 }
    cp2: { address: 198.51.100.31, roles: [control-plane] }
    cp3: { address: 198.51.100.32, roles: [control-plane] }
    web1: { address: 198.51.100.41 }
    web2: { address: 198.51.100.42, roles: [worker], labels: { tier: web } }
    batch1: { address: 198.51.100.51, roles: [worker], taints: ["dedicated=batch:NoSchedule"] }
