# Its secrets are added by:
#   pulumi config set --stack staging --secret --path muster:ssh.key <staging.key
config:
  muster:inventory: cluster.yaml
  muster:hosts:
    cp1: { address: 198.51.100.20 }
    web1: { address: 198.51.100.21 }
