const ROUNDS = 3;

const secondsOf = (value) => value.seconds ?? value;

/** Of numbers, or of results that have `seconds`. */
const median = (values) => values.toSorted((a, b) => secondsOf(a) - secondsOf(b))[(values.length - 1) / 2];

/** Takes turns with the measures, so that a slow minute hits them alike. Gives the median of each key of each result. */
async function inRounds(measures) {
  const results = Object.fromEntries(Object.keys(measures).map((name) => [name, []]));
  for (let round = 0; round < ROUNDS; round++) {
    for (const [name, measure] of Object.entries(measures)) results[name].push(await measure(round));
  }
  const medians = (rounds) =>
    Object.fromEntries(Object.keys(rounds[0]).map((key) => [key, median(rounds.map((round) => round[key]))]));
  return Object.fromEntries(Object.entries(results).map(([name, rounds]) => [name, medians(rounds)]));
}

module.exports = { inRounds, median, ROUNDS };
