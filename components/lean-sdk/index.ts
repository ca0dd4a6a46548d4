/** Spares the Pulumi SDK work that a cluster has no use for. Each part does nothing to an SDK that is built otherwise. */
import "./lazy-serializer";
import "./unlogged-registrations";
import "./untraced-promises";
