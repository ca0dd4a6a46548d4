const { DEFAULT_VERSION } = require("../../../config/releases/versions");

/** One of each minor version, from the last of the first release to the default. */
module.exports = { VERSIONS: ["v1.34.3", "v1.35.12", "v1.36.8", DEFAULT_VERSION] };
