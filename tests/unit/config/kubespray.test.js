const assert = require("node:assert/strict");
const path = require("node:path");
const {
  assertMessages,
  check,
  edited,
  errorsOf,
  fixture,
  hostOf,
  problemsOf,
  specOf,
  warningsOf,
  write,
} = require("./support");

const ini = (...changes) => edited("kubespray.ini", ...changes);
const rowsOf = (text) => check(text).summary.hosts.map(Object.values);

describe("a Kubespray INI inventory", () => {
  it("gives its hosts and logins", () => {
    assert.deepEqual(rowsOf(ini()), [
      ["cp1", "203.0.113.10", "192.0.2.10", 22, "deploy", ["control-plane", "etcd"]],
      ["w01", "192.0.2.21", "192.0.2.21", 22, "deploy", ["worker"]],
      ["w02", "192.0.2.22", "192.0.2.22", 2222, "deploy", ["worker"]],
    ]);
    const { hosts, warnings } = specOf(fixture("kubespray.ini"));
    assert.deepEqual([hosts.map(({ ssh }) => ssh.password), warnings], [["007312", "two words#1", "007312"], []]);
  });

  const patterns = {
    "n[08:10]": ["n08:22", "n09:22", "n10:22"],
    "h[a:c]": ["ha:22", "hb:22", "hc:22"],
    "s[1:5:2].example.com:2200": ["s1.example.com:2200", "s3.example.com:2200", "s5.example.com:2200"],
    "r[:1]-[a:b]": ["r0-a:22", "r0-b:22", "r1-a:22", "r1-b:22"],
    "192.0.2.[1:2]": ["192.0.2.1:22", "192.0.2.2:22"],
    "[1:2]a": ["1a:22", "2a:22"],
  };
  for (const [pattern, expected] of Object.entries(patterns)) {
    it(`expands ${pattern}`, () => {
      const { hosts } = check(`[kube_control_plane]\n${pattern}\n`).summary;
      assert.deepEqual(
        hosts.map(({ name, port }) => `${name}:${port}`),
        expected,
      );
    });
  }

  it("reads tabs, comments, quotes and old group names as the clean file", () => {
    const text = ini(
      ["cp1 ansible_host", "cp1\t ansible_ssh_host"],
      ["192.0.2.10", "'192.0.2.10' # ip=192.0.2.99"],
      ["[kube_node]", "; workers\n  [kube-node]  # old name"],
      ["ansible_user=deploy", 'ansible_user = "deploy" # ours'],
    );
    assert.deepEqual(rowsOf(text), rowsOf(ini()));
  });

  it("prefers the _ssh_ form of a variable, and has no user where the file has none", () => {
    const text = ini(["ansible_user=deploy", ""], ["ansible_port=2222", "ansible_ssh_user=a ansible_user=b"]);
    assert.deepEqual(
      check(text).summary.hosts.map(({ user }) => user),
      [null, null, "a"],
    );
    assertMessages(warningsOf(text), [/has no ansible_user/]);
    assert.deepEqual(specOf(write(text), { ssh: { user: "ops" } }).warnings, []);
  });

  it("reads lists and maps", () => {
    const spec = specOf(
      write(ini(["ansible_port=2222", `node_labels="{'disk':'ssd'}" node_taints="['a=b:NoSchedule']"`])),
    );
    assert.deepEqual([hostOf(spec, "w02").labels, hostOf(spec, "w02").taints], [{ disk: "ssd" }, ["a=b:NoSchedule"]]);
  });

  it("warns where # cuts a value short", () => {
    assertMessages(warningsOf(ini(['"two words#1"', "one#1"])), [/^list:4: a # ends the last value/]);
  });

  const jumps = {
    "-J jump@203.0.113.1:2201": {},
    "-o ProxyJump=jump@203.0.113.1:2201": {},
    '-o ProxyCommand="ssh -q -W %h:%p -p 2201 -i /keys/door jump@203.0.113.1"': { keyPath: "/keys/door" },
  };
  for (const [options, more] of Object.entries(jumps)) {
    it(`finds the bastion in ${options}`, () => {
      const { settings, warnings } = check(`${ini()}ansible_ssh_common_args='${options}'\n`);
      assert.deepEqual(
        [settings.ssh.bastion, warnings],
        [{ address: "203.0.113.1", port: 2201, user: "jump", ...more }, []],
      );
    });
  }

  const broken = {
    "an undefined child": [
      "children]\nkube_control_plane",
      "children]\nmasters",
      /^list:11: etcd\.children: unknown group "masters"/,
    ],
    "variables of no group": ["[all:vars]", "[everyone:vars]", /^list:16: unknown group "everyone"/],
    "an unclosed header": ["[kube_node]", "[kube_node", /^list:13: is not a section header/],
    "an unknown section type": ["[all:vars]", "[all:var]", /^list:16: unknown section type "var"/],
    "a word that is no pair": ["ansible_port=2222", "ansible_port = 2222", /^list:5: has a word that is not key=value/],
    "a variable with no value": ["ansible_user=deploy", "deploy", /^list:17: is not key=value/],
    "uneven padding": ["w[01:02]", "w[01:002]", /^list:14: .* not a host or a range/],
    "a loop": ["[kube_node]", "[a:children]\nb\n[b:children]\na\n[kube_node]", /^list:13: .*contains itself/],
    "two etcd members": ["[kube_node]", "[etcd]\nw01\n[kube_node]", /^list:10: etcd has two members/],
    "one name for two addresses": [
      "w02 ",
      "w01 ansible_host=192.0.2.9\nw02 ",
      /^list:5: .*duplicate name "w01": line 4/,
    ],
    "one internal address twice": ["192.0.2.22", "192.0.2.10", /^list:5: ansible_host: duplicate address/],
    "a bad port that all inherit": [
      "ansible_user=deploy",
      "ansible_port=x",
      /^list:17: ansible_port: must be a whole number/,
    ],
  };
  for (const [name, [from, to, message]] of Object.entries(broken)) {
    it(`is broken by ${name}`, () => assertMessages(errorsOf(ini([from, to])), [message]));
  }
});

describe("a Kubespray YAML inventory", () => {
  it("gives its hosts, with a group's variables over those of all", () => {
    assert.deepEqual(rowsOf(edited("kubespray.yaml")), [
      ["cp1", "203.0.113.10", "192.0.2.10", 22, "deploy", ["control-plane", "etcd"]],
      ["w1", "192.0.2.21", "192.0.2.21", 2222, "ubuntu", ["worker"]],
    ]);
  });

  it("needs no group called all", () => {
    assert.deepEqual(rowsOf("kube_control_plane:\n  hosts:\n    192.0.2.1:\n"), [
      ["192.0.2.1", "192.0.2.1", "192.0.2.1", 22, null, ["control-plane"]],
    ]);
  });

  it("is broken by a list of hosts, and warns of a key out of place", () => {
    assertMessages(errorsOf(edited("kubespray.yaml", ["w1: {}", "- w1"])), [
      /^list:23: all\.children\.kube_node\.hosts: must be a map/,
    ]);
    assert.match(
      warningsOf(edited("kubespray.yaml", ["        w1: {}", "      w1: {}"]))[0],
      /^list:24: .*w1: is skipped/,
    );
  });
});

describe("group_vars and host_vars", () => {
  it("supply the cluster's settings, also through groups that Kubespray implies", () => {
    const spec = specOf(fixture("kubespray/inventory.ini"));
    const { version, network, podsCidr, dnsDomain, endpoint, certificateNames, kubeadm, kubeletArgs } = spec.kubernetes;
    assert.deepEqual(
      [version, network, podsCidr, dnsDomain, endpoint],
      ["v1.32.5", "flannel", "10.32.0.0/16", "site.internal", "192.0.2.100:8443"],
    );
    assert.deepEqual(certificateNames, ["api.example.com", "203.0.113.10"]);
    assert.deepEqual(kubeadm.cluster, {
      apiServer: { extraArgs: { "event-ttl": "2h" } },
      dns: { imageRepository: "images.example.com/k8s/coredns" },
    });
    assert.deepEqual(
      [kubeadm.kubeProxy, kubeletArgs],
      [{ mode: "ipvs", ipvs: { strictARP: true } }, { "image-gc-high-threshold": "70" }],
    );
    assert.equal(spec.images.kubernetes, "images.example.com/k8s");
    assert.deepEqual(spec.registries["docker.io"].mirrors, ["https://mirror.example.com"]);
    assert.equal(spec.registries["mirror.example.com"].skipVerify, true);
    assert.deepEqual(spec.registries["192.0.2.50:5000"], {
      plainHttp: true,
      mirrors: [],
      skipVerify: false,
      username: "robot",
      password: "0x1F4",
    });
    assertMessages(spec.warnings, [/k8s-cluster\.yml:17: metallb_enabled: is not honoured/]);
  });

  it("supply logins, labels and taints, and the bastion is no member", () => {
    const { hosts } = specOf(fixture("kubespray/inventory.ini"));
    const [, { labels, taints, ssh }] = hosts;
    const keyPath = path.relative(".", fixture("kubespray/keys/site"));
    assert.deepEqual(
      [hosts.length, labels, taints, ssh.sudoPassword],
      [2, { disk: "ssd" }, ["gpu=yes:NoSchedule"], "007312"],
    );
    assert.deepEqual(
      [ssh.keyPath, ssh.bastion],
      [keyPath, { address: "203.0.113.1", user: "jump", port: 2201, keyPath }],
    );
  });

  it("follow Ansible's precedence", () => {
    const strongestFirst = [
      "host_vars/n",
      "line",
      "group_vars/kube_control_plane.yml",
      "group_vars/top/a.yaml",
      "group_vars/all.json",
      "kube_control_plane",
      "top",
      "all",
    ];
    for (const winner of strongestFirst.keys()) {
      const places = strongestFirst.map((place, rank) => [place, `u${rank}`]).slice(winner);
      const files = places
        .filter(([place]) => place.includes("/"))
        .map(([file, user]) => [file, `{"ansible_user": "${user}"}`]);
      const sections = places
        .filter(([place]) => !/\/|line/.test(place))
        .map(([group, user]) => `[${group}:vars]\nansible_user=${user}\n`);
      const text = `[kube_control_plane]\nn ${winner <= 1 ? "ansible_user=u1" : ""}\n[top:children]\nkube_control_plane\n${sections.join("")}`;
      assert.equal(check(text, Object.fromEntries(files)).summary.hosts[0].user, `u${winner}`);
    }
  });

  it("have each file's errors reported together, at its own lines", () => {
    const files = {
      "group_vars/all.yml": "a: 1\n\tb: 2\n",
      "host_vars/w01.yml": "- a\n",
      "host_vars/cp1": "\nansible_port: 0\n",
    };
    assertMessages(errorsOf(ini(), files), [
      /^group_vars\/all\.yml:2: tab/,
      /^host_vars\/w01\.yml:1: is not a map/,
      /^host_vars\/cp1:2: ansible_port/,
    ]);
  });

  it("leave encrypted values out, with a warning", () => {
    const files = {
      "group_vars/all/a.yml": "ansible_become_pass: !vault |\n  $ANSIBLE_VAULT;1.1;AES256\n  3132\n",
      "group_vars/all/b.yml": "$ANSIBLE_VAULT;1.1;AES256\n3132\n",
    };
    const spec = specOf(write(ini(), files));
    assert.equal(spec.hosts[0].ssh.sudoPassword, undefined);
    assertMessages(spec.warnings, [/b\.yml:1: is encrypted/, /a\.yml:1: ansible_become_pass: is encrypted/]);
  });

  const unclear = {
    "is a template with a filter": [
      { "group_vars/all": `kube_version: "{{ v | default('1.30.1') }}"` },
      /template that only Ansible/,
    ],
    "refers to itself": [{ "group_vars/all": `kube_version: "{{ kube_version }}"` }, /template that only Ansible/],
    "differs between hosts": [{ "host_vars/w01": "kube_version: 1.30.1" }, /differs between "w01" and "cp1"/],
  };
  for (const [name, [files, message]] of Object.entries(unclear)) {
    it(`stop a build whose version ${name}, until the stack sets it`, () => {
      const file = write(ini(), files);
      assertMessages(
        problemsOf(() => specOf(file)),
        [message],
      );
      assert.equal(specOf(file, { kubernetes: { version: "v1.33.0" } }).kubernetes.version, "v1.33.0");
    });
  }

  it("have each unknown key named on a line of its own", () => {
    const keys = Array.from({ length: 20 }, (_, index) => `knob${index}`);
    const warnings = warningsOf(ini(), { "group_vars/all": keys.map((key) => `${key}: 1\n`).join("") });
    assertMessages(
      warnings,
      keys.map((key, index) => new RegExp(`^group_vars/all:${index + 1}: ${key}: is not honoured`)),
    );
  });
});
