# What all environments share. Each stack gives these hosts their addresses, and may add more.
ssh:
  user: deploy
hosts:
  cp1: { roles: [control-plane] }
  web1: { roles: [worker], labels: { tier: web } }
kubernetes:
  version: v1.36.8
