const assert = require("node:assert/strict");
const { readLayer } = require("../../../config/formats");
const { Budget, LIMITS } = require("../../../config/text/limits");
const { LISTS, TOO_MUCH } = require("../../support/big-lists");
const { assertMessages, check, errorsOf, write } = require("./support");

describe("limits", () => {
  for (const [format, list] of Object.entries(LISTS)) {
    it(`count work that grows linearly from 600 to 6,000 hosts in ${format}`, () => {
      const [few, many] = [600, 6000].map((count) => {
        const budget = new Budget();
        assert.equal(Object.keys(readLayer(write(list(count)), "list", budget).settings.hosts).length, count);
        return budget.spent.values;
      });
      assert.ok(many > 6000 && many <= 10 * few, `${few} values, then ${many}`);
    });

    it(`allow 10,000 hosts and no more in ${format}`, () => {
      assert.equal(check(list(LIMITS.hosts)).summary.hosts.length, LIMITS.hosts);
      assertMessages(errorsOf(list(LIMITS.hosts + 1)), [/^list:\d+: .*limit of 10,000 hosts/]);
    });
  }

  it("stop the parser soon after the last host allowed", () => {
    assertMessages(errorsOf(LISTS.native(30_000)), [/^list:1000\d: .*limit of 10,000 hosts/]);
  });

  for (const [name, [files, message]] of Object.entries(TOO_MUCH)) {
    it(`refuse ${name}`, () => assertMessages(errorsOf(...files), [message]));
  }
});
