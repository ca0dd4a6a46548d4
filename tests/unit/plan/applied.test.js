// Which objects a run counts as changed, in which order it applies them, and in which form.
const assert = require("node:assert/strict");
const { objectId } = require("../../../config/objects");
const { objectDigest, objectStates } = require("../../../plan/kubernetes/objects/applied");
const { stagesOf } = require("../../../plan/kubernetes/objects/order");
const { asStored } = require("../../../plan/render/objects");
const { dryRun } = require("../../../survey/kubernetes/objects/dry-run");
const { core, workload } = require("../../support/lab/objects");

const WEB = workload("Deployment", "web");
const job = (name, spec) => ({ apiVersion: "batch/v1", kind: "Job", metadata: { name }, spec });
const POND = { apiVersion: "example.com/v1", kind: "Pond", metadata: { name: "a" }, status: { full: true } };
const ponds = (version) => ({
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "ponds.example.com" },
  spec: { group: "example.com", names: { kind: "Pond" }, versions: [version] },
});

describe("a listed object", () => {
  const states = (listed, applied, existing, declared = "") => {
    const objects = new Map(existing.map((object) => [objectId(object), { declared }]));
    return [...objectStates(listed, { roster: { applied: applied?.map(objectDigest) }, objects }).values()];
  };

  it("is changed if it was edited or is gone, unless it is a Job that deleted itself", () => {
    const all = [WEB, job("kept", {}), job("fleeting", { ttlSecondsAfterFinished: 0 })];
    assert.deepEqual(states(all, all, [WEB]), ["unchanged", "changed", "finished"]);
    assert.deepEqual(
      states(all, [workload("Deployment", "web", { hostNetwork: true })], all),
      Array(3).fill("changed"),
    );
    assert.deepEqual(states(all, undefined, [WEB]), ["unrecorded", "changed", "changed"]);
  });

  it("is changed while the live one is of another edit, whatever the roster says", () => {
    const withDigest = (digest) => states([WEB], [WEB], [WEB], `then@apps/v1@@${digest}`);
    assert.deepEqual([objectDigest(WEB), "0123abcd"].flatMap(withDigest), ["unchanged", "changed"]);
  });

  it("leaves no trace of a Secret's values in its digest", () => {
    const [one, other] = ["a", "b"].map((word) => objectDigest(core("Secret", "s", "", { stringData: { word } })));
    assert.equal(one, other);
  });

  it("comes after a listed webhook, unless the webhook's server may need it", () => {
    const hook = { kind: "ValidatingWebhookConfiguration" };
    const kinds = (objects) => stagesOf(objects).flatMap((stage) => stage.map(({ kind }) => kind).join() || []);
    assert.deepEqual(kinds([POND, hook, WEB, ponds({})]), [
      "CustomResourceDefinition",
      "Deployment",
      hook.kind,
      "Pond",
    ]);
    assert.deepEqual(kinds([POND, WEB]), ["Pond,Deployment"]);
  });

  it("keeps a status that is its own data, and a schema's own false and empty values", () => {
    assert.deepEqual(asStored(POND, [ponds({})]), POND);
    assert.equal(asStored(POND, [ponds({ subresources: { status: {} } })]).status, undefined);
    const properties = { nullable: { default: false, enum: [""] }, any: {}, list: { default: [] } };
    const version = { served: false, schema: { properties, additionalProperties: false } };
    const noisy = { ...version, deprecated: false, schema: { ...version.schema, required: [], description: "" } };
    assert.deepEqual(asStored(ponds(noisy), []), ponds(version));
  });

  it("keeps the rules of a role that aggregates nothing", () => {
    const role = {
      apiVersion: "rbac.authorization.k8s.io/v1",
      kind: "ClusterRole",
      metadata: { name: "r" },
      rules: [{}],
    };
    const rules = (aggregationRule) => asStored({ ...role, aggregationRule }, []).rules;
    assert.deepEqual([null, {}, { clusterRoleSelectors: [{}] }].map(rules), [[{}], [{}], undefined]);
  });

  it("gives only the faulty fields from the API server's refusal, and none of its values", async () => {
    const refusal =
      "failed to create typed patch object: errors: .data.word: expected string, got 1234\n  .dta: field not declared in schema";
    assert.deepEqual(await dryRun({}, [WEB], async () => ({ "refusal-0": refusal })), [
      {
        unknownFields: ["dta"],
        wrongTypes: ["data.word must be string"],
        invalid: [],
        webhookFault: undefined,
        unknownKind: false,
      },
    ]);
  });
});
