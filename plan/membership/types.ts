import type { Spec } from "../../config/spec";

/** Whose cluster this is. The ID is random, and lives in the stack's state. */
export interface Identity {
  readonly id: string;
  readonly project: string;
  readonly stack: string;
}

/** A stack, with its list. */
export interface Owner {
  readonly spec: Spec;
  readonly identity: Identity;
  /** Random, and new in every run. */
  readonly runId?: string;
}

/** Which of a host's marks is meant. */
export type Part = "kubernetes" | "etcd" | "swarm";

/** What a listed host needs, or why the run is refused. */
export type Verdict<Action> = { action: Action; warning?: string; refusal?: undefined } | { refusal: string };
