# Tries the next version first.
config:
  muster:inventory: cluster.yaml
  muster:hosts:
    cp1: { address: 198.51.100.10 }
    web1: { address: 198.51.100.11 }
  muster:kubernetes:
    version: v1.37.3
