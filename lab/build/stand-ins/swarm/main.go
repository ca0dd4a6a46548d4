// A stand-in for classic Docker Swarm 1.2.9, for labs that lack the real program. It has `join`, `list` and enough of
// `manage`, and works with real etcd and real engines. It keeps the faults that Muster must cope with.
package main

import (
	"crypto/tls"
	"crypto/x509"
	"flag"
	"fmt"
	"log"
	"os"
	"strings"
	"time"
)

const version = "1.2.9"

func main() {
	commands := map[string]func(*flag.FlagSet){"join": join, "list": list, "manage": manage}
	if len(os.Args) < 2 || commands[os.Args[1]] == nil {
		log.Fatal("usage: swarm join|list|manage [OPTIONS] etcd://ADDRESS[,ADDRESS]/PATH")
	}
	commands[os.Args[1]](flag.NewFlagSet(os.Args[1], flag.ExitOnError))
}

// parse reads the command line, which ends in the discovery URL.
func parse(flags *flag.FlagSet) *etcd {
	options := map[string]string{}
	flags.Func("discovery-opt", "KEY=VALUE", func(option string) error {
		key, value, _ := strings.Cut(option, "=")
		options[key] = value
		return nil
	})
	flags.Parse(os.Args[2:])
	if flags.NArg() != 1 {
		log.Fatal("discovery required")
	}
	return newEtcd(flags.Arg(0), loadTLS(options["kv.cacertfile"], options["kv.certfile"], options["kv.keyfile"]))
}

func stringFlag(flags *flag.FlagSet, value string, names ...string) *string {
	for _, name := range names {
		flags.StringVar(&value, name, value, "")
	}
	return &value
}

// loadTLS gives settings for both ends of mutual TLS, or nil if no file is named.
func loadTLS(caFile, certFile, keyFile string) *tls.Config {
	if caFile+certFile+keyFile == "" {
		return nil
	}
	pair, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		log.Fatal(err)
	}
	ca, err := os.ReadFile(caFile)
	if err != nil {
		log.Fatal(err)
	}
	pool := x509.NewCertPool()
	pool.AppendCertsFromPEM(ca)
	return &tls.Config{Certificates: []tls.Certificate{pair}, RootCAs: pool, ClientCAs: pool}
}

func scheme(config *tls.Config) string {
	if config == nil {
		return "http"
	}
	return "https"
}

// Like the real one, it never gives up, and never checks that the engine is there.
func join(flags *flag.FlagSet) {
	address := stringFlag(flags, "", "addr", "advertise")
	heartbeat := flags.Duration("heartbeat", time.Minute, "")
	ttl := flags.Duration("ttl", 3*time.Minute, "")
	store := parse(flags)
	if *address == "" {
		log.Fatal("missing mandatory --advertise flag")
	}
	if *ttl <= *heartbeat {
		log.Fatal("--ttl must be strictly superior to the heartbeat value")
	}
	for ; ; time.Sleep(*heartbeat) {
		log.Printf("Registering on the discovery service every %s...", *heartbeat)
		if _, err := store.put("nodes/"+*address, *address, *ttl, ""); err != nil {
			log.Print(err)
		}
	}
}

func list(flags *flag.FlagSet) {
	addresses, err := parse(flags).nodes()
	if err != nil {
		log.Fatal(err)
	}
	for _, address := range addresses {
		fmt.Println(address)
	}
}
