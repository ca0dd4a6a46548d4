// Host lists of any size in each format, and files that go past each limit, with what their refusal says.
const { LIMITS } = require("../../config/text/limits");
const { fixtureText } = require("../unit/config/support");

const lines = (count, line) => Array.from({ length: count }, (_, index) => `${line(index + 1)}\n`).join("");
const ip = (n) => `172.16.${n >> 8}.${n & 255}`;

const LISTS = {
  native: (count) =>
    `kubernetes: {podsCidr: 10.0.0.0/10}\nhosts:\n${lines(count, (n) => `  n${n}: {address: ${ip(n)}, roles: [control-plane]}`)}`,
  KubeKey: (count) =>
    `kind: Cluster\nlogin: &login {user: a, port: 2}\nspec:\n  roleGroups: {master: ["n[1:${count}]"]}\n  hosts:\n${lines(count, (n) => `  - {name: n${n}, address: ${ip(n)}, <<: *login}`)}`,
  "KubeKey v4": (count) =>
    `kind: Inventory\nspec:\n  hosts:\n${lines(count, (n) => `    n${n}: {internal_ipv4: ${ip(n)}}`)}  groups:\n    kube_control_plane:\n      hosts:\n${lines(count, (n) => `      - n${n}`)}`,
  INI: (count) => `${lines(count, (n) => `n${n} ip=${ip(n)}`)}[kube_control_plane]\nn[1:${count}]\n`,
  "Ansible YAML": (count) => `kube_control_plane:\n  hosts:\n${lines(count, (n) => `    n${n}: {ip: ${ip(n)}}`)}`,
};

const tower = (first, step) => `a0: ${first}\n${lines(30, step)}`;
const TOO_MUCH = {
  "a file past 5 MB": [[`# ${"x".repeat(LIMITS.bytes)}`], /5 MB/],
  "variable files past 5 MB in all": [
    [fixtureText("kubespray.ini"), { "group_vars/all": "#".repeat(3e6), "host_vars/w01": "#".repeat(3e6) }],
    /5 MB/,
  ],
  "a huge KubeKey range": [[LISTS.KubeKey(1).replace("1:1", "1:99999999999")], /10,000 hosts/],
  "Ansible ranges that multiply": [["[kube_node]\nn[1:9999][1:9999]\n"], /10,000 hosts/],
  "one range many times over": [[`[kube_node]\n${"n[1:9999]\n".repeat(1000)}`], /500,000 values/],
  "aliases that double": [[tower("&a0 [x]", (n) => `a${n}: &a${n} [*a${n - 1}, *a${n - 1}]`)], /500,000 values/],
  "a long text behind many aliases": [[`a: &a ${"x".repeat(1e6)}\nb: [${"*a,".repeat(100)}]`], /50 MB/],
  "templates that multiply": [
    [
      fixtureText("kubespray.ini"),
      { "group_vars/all": `${tower("x", (n) => `a${n}: "${`{{a${n - 1}}}`.repeat(9)}"`)}kube_version: "{{a12}}"` },
    ],
    /limit/,
  ],
  "an alias inside itself": [["hosts: &a {b: *a}"], /64 levels/],
  "deep brackets": [[`hosts: ${"[".repeat(50_000)}`], /64 levels/],
};

module.exports = { LISTS, TOO_MUCH };
