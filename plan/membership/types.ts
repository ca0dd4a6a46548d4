import type { Spec } from "../../config/spec";

/** The stack that owns a cluster. The ID is random, and lives in the stack's state. */
export interface Identity {
  readonly id: string;
  readonly project: string;
  readonly stack: string;
}

export interface Owner {
  readonly spec: Spec;
  readonly identity: Identity;
  /** Random, and new in every run. */
  readonly runId?: string;
}

export type Part = "kubernetes" | "etcd" | "swarm";

export type Verdict<Action> =
  { action: Action; warning?: string; refusal?: undefined } | { action?: undefined; refusal: string };

export type Findings = Record<"refusals" | "warnings", string[]>;
