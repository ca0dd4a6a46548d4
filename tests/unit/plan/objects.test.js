// What a run may do to the objects that hold data, and to paths that give none.
const assert = require("node:assert/strict");
const { MusterError } = require("../../../config/errors");
const { isFound } = require("../../../plan/kubernetes/objects");
const { summarize } = require("../../../plan/kubernetes/summary");
const { core, manifest, storage } = require("../../support/lab/objects");
const { useScratch } = require("../../support/scratch");
const { BUILT, controlPlane, IDENTITY, worker, World } = require("../../support/world");

const HOSTS = { m: controlPlane(10), w: worker(11, { labels: { "kubernetes.io/hostname": "w" } }) };
const OTHER = core("ConfigMap", "other");
const CLAIM = "PersistentVolumeClaim/shop/data";
const DECLARED = "2026-02-01T00:00:00.000Z@v1@";

/** A line of the survey's `data`, by default for an object that this cluster's manifests created. */
function line(id, { declared = DECLARED, created = `${IDENTITY.id}/${id}`, deleted = "" } = {}) {
  const [kind, ...rest] = id.split("/");
  const [name, namespace = ""] = rest.reverse();
  return JSON.stringify(["v1", kind, namespace, name, declared, created, "2026-02-01T00:00:00Z", deleted]);
}

describe("the plan for objects", () => {
  const write = useScratch();
  let world;
  const list = (objects, more, hosts = HOSTS) => ({
    hosts,
    kubernetes: { manifests: [write("m.yaml", manifest(...objects))], ...more },
  });
  const summary = async (...args) => summarize(await world.plan(list(...args)));
  beforeEach(async () => {
    world = new World();
    await world.up(list([OTHER]));
  });

  it("deletes an unlisted Namespace, unless it has a claim or a listed object and is not named", async () => {
    world.facts.data = line("Namespace/shop");
    assert.equal(await summary([OTHER]), "delete Namespace/shop");
    await assert.rejects(
      summary([core("Service", "web", "shop")]),
      /Namespace\/shop: .*would delete Service\/shop\/web/,
    );
    world.facts.data += `\n${line(CLAIM, { declared: "", created: "" })}`;
    await assert.rejects(summary([OTHER]), /Namespace\/shop: .*would delete PersistentVolumeClaim\/shop\/data/);
    assert.equal(await summary([OTHER], { allowDataLoss: ["Namespace/shop"] }), "delete Namespace/shop");
  });

  it("passes over a claim that was found, copied, another state's or is going already", async () => {
    for (const notes of [
      { declared: "@v1@shop", created: "no" },
      { created: `${IDENTITY.id}/PersistentVolumeClaim/shop/original` },
      { created: `another/${CLAIM}` },
      { deleted: BUILT },
    ]) {
      world.facts.data = line(CLAIM, notes);
      assert.equal(await summary([OTHER], { allowDataLoss: [CLAIM] }), "", JSON.stringify(notes));
    }
  });

  it("asks for an unlisted CRD's objects, and deletes it only if it is known to have none", async () => {
    const id = "CustomResourceDefinition.apiextensions.k8s.io/toys.example.com";
    const crd = ["apiextensions.k8s.io/v1", "CustomResourceDefinition", "", "toys.example.com"];
    world.facts.data = JSON.stringify([...crd, DECLARED, `${IDENTITY.id}/${id}`, BUILT, ""]);
    const { run } = world;
    const answering = (answer) => {
      world.run = async (host, script) => (script.values.CRDS ? answer(script.values.CRDS) : run(host, script));
      return summary([OTHER]);
    };
    assert.equal(await answering(() => ({ "crds-in-use": "" })), `delete ${id}`);
    const unreachable = () => Promise.reject(new MusterError("m: unreachable."));
    for (const answer of [(names) => ({ "crds-in-use": names.join("\n") }), unreachable])
      await assert.rejects(answering(answer), /would delete all objects of its kind/);
  });

  it("guards a claim that 900f96c created", async () => {
    world.facts.data = line(CLAIM, { created: "" });
    await assert.rejects(summary([OTHER]), /add PersistentVolumeClaim\/shop\/data to kubernetes.allowDataLoss/);
  });

  it("replaces a claim only if it is named, and never one that it did not create", async () => {
    const [, claim] = storage("shop", "w");
    world.facts = { data: line(CLAIM), "immutable-0": "yes" };
    world.objects = [JSON.parse(line(CLAIM))];
    await assert.rejects(summary([claim]), /its spec cannot change like this.*allowDataLoss/);
    assert.equal(await summary([claim], { allowDataLoss: [CLAIM] }), `replace, with its data, ${CLAIM}`);
    world.objects = [JSON.parse(line(CLAIM, { declared: "" }))];
    await assert.rejects(summary([claim], { allowDataLoss: [CLAIM] }), /Muster did not create it/);
  });

  it("takes what is as old as the roster for kubeadm's, though 900f96c noted it as its own", async () => {
    const found = async (since) => {
      world.objects = [["v1", "ConfigMap", "default", "other", DECLARED, "", since]];
      return isFound((await world.plan(list([OTHER]))).objects.live.get("ConfigMap/other"));
    };
    assert.deepEqual([await found(BUILT), await found("2026-01-01T00:00:09Z")], [true, false]);
  });

  it("warns of a local volume only when its last node goes", async () => {
    const [volume] = storage("shop", "w");
    volume.spec.claimRef = { namespace: "shop", name: "data" };
    world.facts.volumes = JSON.stringify({ items: [volume] });
    await world.up(list([OTHER], {}, { ...HOSTS, x: worker(12) }));
    assert.deepEqual((await world.plan(list([OTHER]))).warnings, []);
    const { warnings } = await world.plan(list([OTHER], {}, { m: HOSTS.m, x: worker(12) }));
    assert.match(warnings.join(), /^w: holds the local volume disk of the claim shop\/data/);
  });

  it("refuses a path that gives no object, for a new cluster and a live one", async () => {
    for (const each of [new World(), world])
      await assert.rejects(each.plan(list([])), /m\.yaml: gives no Kubernetes object/);
  });

  it("only warns of a path that was empty under 900f96c too, unless objects would go", async () => {
    delete world.roster["empty-paths"];
    world.facts["all-declared"] = line("ConfigMap/gone");
    await assert.rejects(world.plan(list([])), /m\.yaml: gives no Kubernetes object/);
    // The search for them failed.
    world.facts = {};
    await assert.rejects(world.plan(list([])), /m\.yaml: gives no Kubernetes object/);
    world.facts = { "all-declared": "" };
    await world.up(list([]));
    assert.match((await world.plan(list([]))).warnings.join(), /m\.yaml: gives no Kubernetes object/);
    await world.up(list([OTHER]));
    await assert.rejects(world.plan(list([])), /m\.yaml: gives no Kubernetes object/);
  });
});
