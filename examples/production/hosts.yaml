# A production cluster in one list. README.md says what to change first.
hosts:
  cp1: { address: 198.51.100.11, roles: [control-plane] }
  cp2: { address: 198.51.100.12, roles: [control-plane] }
  cp3: { address: 198.51.100.13, roles: [control-plane] }
  web1: { address: 198.51.100.21, roles: [worker], pool: web }
  web2: { address: 198.51.100.22, roles: [worker], pool: web, kubelet: { maxPods: 60 } }
  gpu1: { address: 198.51.100.31, roles: [worker], pool: gpu }

pools:
  web:
    labels: { pool: web }
    kubelet: { maxPods: 80 }
    sysctls: { net.core.somaxconn: 8192 }
    modules: [overlay]
  gpu:
    labels: { pool: gpu }
    taints: ["nvidia.com/gpu=present:NoSchedule"]
    # Images and pods' volumes go on a second disk, which /etc/fstab mounts here.
    kubeletArgs: { root-dir: /var/mnt/data/kubelet }
    containerd:
      config:
        root: /var/mnt/data/containerd
        plugins:
          io.containerd.grpc.v1.cri:
            containerd:
              runtimes:
                nvidia:
                  runtime_type: io.containerd.runc.v2
                  options: { BinaryName: /usr/bin/nvidia-container-runtime, SystemdCgroup: true }

files:
  /etc/kubernetes/admission.yaml: { source: admission.yaml, roles: [control-plane] }

kubernetes:
  version: v1.37.3
  virtualAddress: 198.51.100.10
  hardening: cis
  encryptSecrets: { keyId: "2027" }
  audit: { maxAge: 90 }
  oidc:
    issuerUrl: https://login.example.com
    clientId: kubernetes
    usernameClaim: email
    groupsClaim: groups
  manifests: [manifests.yaml]
  kubeadm:
    cluster:
      apiServer:
        extraArgs: { admission-control-config-file: /etc/kubernetes/admission.yaml }
      etcd:
        local: { dataDir: /var/mnt/etcd/data }

backups:
  schedule: "17 */6 * * *"
  keep: 28
  # Put your own here: nobody has the private key of this one.
  recipient: age1rewaqzq03854mgj4p7r77muphjhuzr9d5pf0uxl0xq6n4zv0sytqlczpak
  s3: { endpoint: "https://s3.example.com", bucket: cluster-backups, prefix: production }

system:
  reboot:
    id: 2027-01
    before: apt-get update && DEBIAN_FRONTEND=noninteractive apt-get --yes --with-new-pkgs upgrade
