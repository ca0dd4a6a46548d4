# yaml-language-server: $schema=./node_modules/pulumi-muster/schema.json
# Put your own hosts here. Every key is in node_modules/pulumi-muster/docs/settings.md.
ssh:
  user: root
hosts:
  cp1: { address: 198.51.100.10, roles: [control-plane] }
  worker1: { address: 198.51.100.11, roles: [worker] }
kubernetes:
  version: __VERSION__
