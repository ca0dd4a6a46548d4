import { randomUUID } from "node:crypto";
import { local, remote, type types } from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";
import type { Limit } from "p-limit";
import { secretsIn } from "../../config/secrets";
import { describeHost, type Login } from "../../config/spec";
import type { Owner } from "../../plan/membership/types";
import { socketForProvider } from "../../ssh/agent";
import { sendAhead } from "../../ssh/ahead";
import { credentialsFor } from "../../ssh/credentials";
import type { Runner } from "../../ssh/run";
import { type Facts, parseFacts, renderPacked, type Script, type Target } from "../../ssh/script";
import { keptSecret } from "../inputs";
import { whetherLeftOut } from "./left-out";
import { haveSucceeded } from "./outcome";
import type { Timing } from "./timing";

/** What a Cluster gives the code that declares its children. */
export interface Context extends Owner {
  /** Opens the name of every resource. */
  readonly name: string;
  readonly parent: pulumi.Resource;
  readonly run: Runner;
  /** Sends scripts ahead of their steps. Unset in a preview, and under mocks. */
  readonly sendWith?: Runner;
  readonly timing: Timing;
}

export interface StepArgs {
  readonly host: Target;
  /** What previews and errors show, such as ["join", "n4", "v1.34.3"]. Only words that need no quoting. */
  readonly title: readonly string[];
  /** Whether the plan wants it run. Otherwise the resource keeps what the state has, and nobody is dialled. */
  readonly needed: boolean;
  /** As a function, it is called only if the step is needed. */
  readonly script: pulumi.Input<Script> | (() => pulumi.Input<Script | undefined>);
  /** Runs only when it is first created, even if it is needed later. */
  readonly once?: boolean;
  /** Limits how many steps run at once. */
  readonly pace?: Limit;
  /** With this, its script is sent ahead, once the commands that it depends on have succeeded. */
  readonly sendWith?: Runner;
}

/** A script that runs on a host when the plan says so. Deleting it runs nothing. */
export class Step extends remote.Command {
  /** Why a REPORT_ONLY script failed in this run. An earlier run's failure is ignored. */
  readonly failure: pulumi.Output<string | undefined>;
  readonly leftOut: Promise<string | undefined>;

  constructor(name: string, args: StepArgs, opts: pulumi.CustomResourceOptions) {
    const { host, title, needed, script, once, pace, sendWith } = args;
    const chosen = needed && (typeof script === "function" ? script() : script);
    // It differs in every run, so a needed step always runs.
    const lastLine = `# ${randomUUID()}\n`;
    let release = (): void => {};
    const done = new Promise<void>((resolve) => (release = resolve));
    const whenDue = async (each: Script): Promise<string> => {
      // It waits by delaying an input. A dependency would be stored, and dropping it next time would rewrite the state.
      if (pace) await new Promise<void>((start) => void pace(() => (start(), done)));
      const before = [opts.dependsOn].flat().filter((other) => pulumi.CustomResource.isInstance(other));
      // A host that does not take it gets the whole script, so that the failure is this step's, and stops no other.
      const short =
        sendWith && (await haveSucceeded(before)) && (await sendAhead(sendWith, host, each).catch(() => undefined));
      return (short || renderPacked(host, each)) + lastLine;
    };
    const stdin = chosen
      ? pulumi.output(chosen).apply(async (each) => (each ? whenDue(each as Script) : lastLine))
      : "";
    super(
      name,
      {
        connection: pulumi.secret(connectionTo(host)),
        // With no command the provider dials nobody, also when the state lacks the step or --replace names it.
        create: needed ? keptSecret(`sh -s ${title.join(" ")}`) : undefined,
        stdin: pulumi.secret(stdin),
        logging: "stderr",
        addPreviousOutputInEnv: false,
      },
      pulumi.mergeOptions(opts, {
        // All or none: a `create` that changed alone would run with the old `stdin`.
        ignoreChanges: needed && !once ? [] : ["create", "stdin", "connection"],
        additionalSecretOutputs: ["stdout"],
      }),
    );
    if (pace && needed) this.urn.apply(release);
    this.failure = needed ? this.facts<"failure">().apply(({ failure }) => failure) : pulumi.output(undefined);
    this.leftOut = whetherLeftOut(name, this, needed && !once ? lastLine : undefined);
  }

  /** What the script reported. Secret. From an earlier run unless the step was needed in this one. */
  facts<Fact extends string>(): pulumi.Output<Facts<Fact>> {
    return pulumi.secret(this.stdout).apply((stdout) => parseFacts(stdout ?? "")) as pulumi.Output<Facts<Fact>>;
  }
}

/** A bastion drops logins past its MaxStartups, and the provider dials it for every host at once. */
const BASTION_DIALS = 40;

function connectionTo(host: Target): types.input.remote.ConnectionArgs {
  const hop = (address: string, login: Login): types.input.remote.ProxyConnectionArgs => {
    const { privateKey, passphrase, password } = credentialsFor(login, describeHost(host));
    const { user, port, hostKey } = login;
    return {
      host: address,
      user,
      port,
      hostKey,
      privateKey,
      privateKeyPassword: passphrase,
      password,
      agentSocketPath: socketForProvider(),
    };
  };
  const { bastion } = host.ssh;
  const proxy = bastion && { ...hop(bastion.address, bastion), dialErrorLimit: BASTION_DIALS };
  return { ...hop(host.address, host.ssh), ...(proxy && { proxy }) };
}

/** Runs one of the package's hooks on the operator's machine, if there is a payload for it. */
export class LocalStep extends local.Command {
  readonly leftOut: Promise<string | undefined>;

  constructor(
    name: string,
    command: "proof" | "removal" | "rollout" | "supply",
    payload: object | pulumi.Output<object> | undefined,
    opts: pulumi.CustomResourceOptions,
  ) {
    const run = randomUUID();
    const textOf = (each: object): string => JSON.stringify({ run, secrets: secretsIn(each), ...each });
    super(
      name,
      {
        interpreter: ["node", "-e"],
        create: payload ? `require('pulumi-muster/${command}')` : "0",
        stdin: pulumi.secret(
          pulumi.Output.isInstance<object>(payload) ? payload.apply(textOf) : payload ? textOf(payload) : "",
        ),
        logging: "stderr",
        addPreviousOutputInEnv: false,
      },
      { ...opts, ignoreChanges: payload ? [] : ["create", "stdin"], additionalSecretOutputs: ["stdout"] },
    );
    this.leftOut = whetherLeftOut(name, this, payload && run);
  }
}
