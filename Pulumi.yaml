name: muster
description: A cluster from a list of SSH hosts
runtime:
  name: nodejs
  options:
    # tsx compiles on demand and caches, so a run pays for no type check. CI runs tsc.
    typescript: false
    nodeargs: --require ./cli/typescript.js
main: index.ts
config:
  # A Kubernetes resource with no provider would go to the operator's own kubeconfig.
  pulumi:disable-default-providers:
    value: [kubernetes]
