// Loaded into every Node process of a timed run. The Pulumi program and `muster` leave their peak resident size, in KiB.
if (/@pulumi[\\/]pulumi[\\/]cmd[\\/]run|muster\.js$/.test(process.argv[1])) {
  process.on("exit", () =>
    require("node:fs").writeFileSync(process.env.PEAK_FILE, String(process.resourceUsage().maxRSS)),
  );
}
