// What each part's results are held against.

/** It compares `seconds` with `against`, and may be at most `limit` times that. */
const ratio = (measure, seconds, against, limit) => ({ measure, seconds, against, limit, ratio: seconds / against });
const amount = (measure, value, unit, limit) => ({ measure, value, unit, limit });

const ROWS = {
  blank: ({ count, script, muster: { build, add, setting, noChange } }) => [
    ratio(`Build ${count} blank hosts, against the plain script`, build.seconds, script.build, 0.7),
    ratio("Add a blank worker, against the plain script", add.seconds, script.add, 1.2),
    amount(
      `Change a kubelet setting on ${count} hosts, beyond a run with no change`,
      Math.round(setting.seconds - noChange.seconds),
      " s",
      30,
    ),
  ],
  upgrade: ({ count, script, muster }) => [
    ratio(`Upgrade ${count} hosts, against the plain script`, muster.upgrade.seconds, script.upgrade, 1),
    amount("Requests to a Service lost in Muster's upgrade", muster.lost, "", 0),
    amount("Requests lost in the script's", script.lost, ""),
  ],
  release: ({ commit, count, released, muster }) => [
    ratio(`Build ${count} blank hosts, against ${commit}`, muster.build.seconds, released.build.seconds, 0.7),
    ratio(`Add a blank worker, against ${commit}`, muster.add.seconds, released.add.seconds, 0.6),
  ],
  hosts: ({ count, controlPlanes, script, muster }) => [
    ratio(`Build ${count} hosts, against the plain script`, muster.build.seconds, script, 0.9),
    amount(`Logins to old workers while one is added to ${count}`, muster.oldWorkerLogins, "", 0),
    amount("Logins in a preview with no change", muster.previewLogins, "", controlPlanes),
  ],
  mocks: ({ few, small, large, emptyPreview }) => [
    ratio(`Add a worker to ${small.count} mock hosts, against ${few.count}`, small.add, few.add, 1.5),
    ratio(`Preview ${small.count} mock hosts, against an empty program`, small.preview, emptyPreview, 3),
    amount(`State for each of ${small.count} mock hosts`, small.kibibytesEach, " KiB", 30),
    amount(`The program's peak memory at ${small.count} mock hosts`, small.mebibytes, " MiB", 500),
    ratio(`Add a worker to ${large.count} mock hosts, against ${small.count}`, large.add, small.add, 10),
    ratio(`Preview ${large.count} mock hosts, against ${small.count}`, large.preview, small.preview, 10),
  ],
  thousand: ({ small, large }) => [
    ratio(`Create ${large.count} mock hosts with checkpoints, against ${small.count}`, large.seconds, small.seconds),
    amount("The engine's peak memory in that run", large.engineMebibytes, " MiB", 2048),
    amount("The program's", large.mebibytes, " MiB"),
  ],
  files: ({ small, large, refusal }) => [
    ratio(`Check a file of ${large.count} hosts, against ${small.count}`, large.seconds, small.seconds, 10),
    amount(`Peak memory to check a file of ${large.count} hosts`, large.mebibytes, " MiB"),
    amount("The slowest refusal of a file past a limit", refusal, " s", 2),
  ],
};

const rowsOf = (results) => Object.entries(ROWS).flatMap(([part, rows]) => (results[part] ? rows(results[part]) : []));

module.exports = { rowsOf };
