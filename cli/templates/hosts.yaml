# yaml-language-server: $schema=./node_modules/pulumi-muster/schema.json
# Put your own hosts here. Every key is in node_modules/pulumi-muster/docs/settings.md.
ssh:
  # What is not set here comes from ~/.ssh/config and known_hosts. Failing that, the user is root.
  config: true
hosts:
  cp1: { address: 198.51.100.10, roles: [control-plane] }
  worker1: { address: 198.51.100.11, roles: [worker] }
kubernetes:
  version: __VERSION__
  # The CIS benchmark, with an audit log and encrypted Secrets. Delete it to adopt a cluster that another tool built.
  hardening: cis
