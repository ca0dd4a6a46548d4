// A stand-in for Kubernetes' pause. It is alone in its image, as upstream's is.
#include <signal.h>
#include <string.h>
#include <unistd.h>

static void leave(int number) {
  (void)number;
  _exit(0);
}

int main(int count, char **arguments) {
  // kubeadm upgrade runs it with -v, and waits for it to end.
  if (count > 1 && strcmp(arguments[1], "-v") == 0) return 0;
  // The kernel then reaps a pod's orphans.
  signal(SIGCHLD, SIG_IGN);
  signal(SIGINT, leave);
  signal(SIGTERM, leave);
  for (;;) pause();
}
