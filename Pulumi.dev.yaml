# Three lab hosts: `muster lab up`, then `muster lab exec -- pulumi up`. See docs/lab.md.
# Every address that is dialled is a port on loopback, so with the lab down this stack reaches nobody.
encryptionsalt: v1:S6yxKv1AWec=:v1:AefhBGq4Y9Tj82RN:+UENYVVyyt9oRmZeOZHgjeD1EABl7w==
config:
  muster:ssh:
    user: root
    keyPath: ~/.ssh/id_rsa
  muster:hosts:
    cp1:
      address: 127.0.0.1
      ssh: { port: 2210 }
      internalAddress: 198.51.100.10
      roles: [control-plane]
    worker1:
      address: 127.0.0.1
      ssh: { port: 2211 }
      internalAddress: 198.51.100.11
      roles: [worker]
      labels: { disk: ssd }
    worker2:
      address: 127.0.0.1
      ssh: { port: 2212 }
      internalAddress: 198.51.100.12
      roles: [worker]
      taints: ["dedicated=batch:NoSchedule"]
  muster:kubernetes:
    version: v1.37.3
    network: flannel
    apiAddress: 127.0.0.1:16443
    manifests: [examples/dev-daemonsets.yaml]
