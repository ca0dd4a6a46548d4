name: __PROJECT__
description: A cluster from a list of SSH hosts
runtime:
  name: nodejs
  options:
    # Muster's loader compiles on demand and caches, so a run pays for no type check.
    typescript: false
    nodeargs: --require pulumi-muster/typescript
main: index.ts
config:
  # A Kubernetes resource with no provider would go to the operator's own kubeconfig.
  pulumi:disable-default-providers:
    value: [kubernetes]
