export { whyLabCannotRun } from "./can-run";
export { exec, execCommand } from "./exec";
export { down } from "./foundation";
export { off, on, reboot, sshCommand, wipe } from "./hosts";
export { runAttached } from "./processes";
export { offline } from "./services";
export { cacheDir, GATEWAY, keyPath, MIRROR_URL, mirrorLog, PASSPHRASE, REGISTRY, stateDir } from "./settings";
export { chooseTools } from "./tools";
export { up } from "./up";
