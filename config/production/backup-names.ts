/** A backup in a bucket is muster-TIME-CLUSTER.tar.gz.age, where CLUSTER is the start of the cluster's ID. */
const NAME = /^muster-(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)Z-(\w+)\.tar\.gz\.age$/;

export function takenAt(name = ""): Date | undefined {
  return NAME.test(name) ? new Date(name.replace(NAME, "$1-$2-$3T$4:$5:$6Z")) : undefined;
}

export function clusterIn(name: string): string | undefined {
  return NAME.exec(name)?.[7];
}
