const assert = require("node:assert/strict");
const { timeLine } = require("../../../plan/words");

describe("the line on a run's time", () => {
  it("gives each phase the time since the one that ended before it, and leaves out short ones", () => {
    const ends = Object.entries({ survey: 2.4, admission: 21, hosts: 10, init: 20.6, joins: 30.2 });
    assert.equal(timeLine(ends), "Time: 30 s (survey 2 s, hosts 8 s, init 11 s, joins 9 s)");
  });

  it("names a phase once that ends in parts", () => {
    const ends = [
      ["hosts", 10],
      ["init", 20],
      ["hosts", 25],
    ];
    assert.equal(timeLine(ends), "Time: 25 s (hosts 15 s, init 10 s)");
  });

  it("has only the total if all are short", () => {
    assert.equal(timeLine([["survey", 0.7]]), "Time: 1 s");
  });
});
