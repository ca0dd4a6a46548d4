package main

import (
	"crypto/tls"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"math"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"time"
)

const apiVersion = "1.30"

var versionPrefix = regexp.MustCompile(`^/v\d+\.\d+`)

type object = map[string]any

// manager serves Docker's API. A replica answers for itself, where the real one forwards to the primary.
type manager struct {
	*cluster
	// Empty without replication.
	address string
}

func manage(flags *flag.FlagSet) {
	host := stringFlag(flags, ":2375", "H", "host")
	advertise := stringFlag(flags, "", "addr", "advertise")
	ca, cert, key := flags.String("tlscacert", "", ""), flags.String("tlscert", "", ""), flags.String("tlskey", "", "")
	verify := flags.Bool("tlsverify", false, "")
	replication := flags.Bool("replication", false, "")
	flags.Duration("heartbeat", time.Minute, "")
	store := parse(flags)
	config := loadTLS(*ca, *cert, *key)
	if *verify != (config != nil) {
		log.Fatal("--tlsverify, --tlscacert, --tlscert and --tlskey go together")
	}
	if *replication && *advertise == "" {
		log.Fatal("--advertise address must be provided when using --leader-election")
	}
	listener, err := net.Listen("tcp", strings.TrimPrefix(*host, "tcp://"))
	if err != nil {
		log.Fatal(err)
	}
	if config != nil {
		config.ClientAuth = tls.RequireAndVerifyClientCert
		listener = tls.NewListener(listener, config)
	}
	dialer := &net.Dialer{Timeout: 10 * time.Second}
	transport := &http.Transport{TLSClientConfig: config, DialContext: dialer.DialContext}
	m := manager{cluster: &cluster{tls: config, transport: transport}}
	if *replication {
		m.address = *advertise
		go m.stand(store)
	}
	go m.follow(store)
	log.Fatal(http.Serve(listener, m))
}

func (m manager) stand(store *etcd) {
	for ; ; time.Sleep(2 * time.Second) {
		primary := store.campaign(m.address, 20*time.Second)
		m.Lock()
		m.primary = primary
		m.Unlock()
	}
}

func (m manager) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("API-Version", apiVersion)
	path := versionPrefix.ReplaceAllString(r.URL.Path, "")
	switch {
	case path == "/_ping":
		fmt.Fprint(w, "OK")
	case path == "/version":
		reply(w, object{"Version": "swarm/" + version, "ApiVersion": apiVersion})
	case path == "/info":
		reply(w, object{"ServerVersion": "swarm/" + version, "SystemStatus": m.status()})
	case path == "/images/create":
		m.pull(w, r)
	case path == "/containers/json":
		m.containers(w, r)
	case path == "/containers/create":
		m.forward(w, r, m.emptiest())
	case strings.HasPrefix(path, "/containers/"):
		m.forward(w, r, m.holder(strings.Split(path, "/")[2]))
	default:
		http.Error(w, "Not supported in the stand-in for Swarm.", http.StatusNotImplemented)
	}
}

func reply(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	json.NewEncoder(w).Encode(value)
}

func (m manager) status() [][2]string {
	rows := [][2]string{{"Role", "primary"}}
	m.Lock()
	if m.primary != m.address {
		rows = [][2]string{{"Role", "replica"}, {"Primary", m.primary}}
	}
	m.Unlock()
	engines := m.list("")
	rows = append(rows, [2]string{"Strategy", "spread"}, [2]string{"Nodes", fmt.Sprint(len(engines))})
	for _, each := range engines {
		rows = append(rows, [2]string{" " + each.name, each.address}, [2]string{"  └ ID", each.id})
		rows = append(rows, [2]string{"  └ Status", each.status})
		if each.lastError != "" {
			rows = append(rows, [2]string{"  └ Error", each.lastError})
		}
	}
	return rows
}

// With no Healthy engine, a pull does nothing and reports no error.
func (m manager) pull(w http.ResponseWriter, r *http.Request) {
	var failure error
	for _, each := range m.list("Healthy") {
		reply(w, object{"id": each.name, "status": "Pulling " + r.URL.Query().Get("fromImage") + "..."})
		if _, err := m.call("POST", each.address, r.URL.RequestURI()); err != nil {
			failure = err
		}
	}
	if failure != nil {
		reply(w, object{"error": failure.Error(), "errorDetail": object{"message": failure.Error()}})
	}
}

func (m manager) containers(w http.ResponseWriter, r *http.Request) {
	all := []object{}
	for _, each := range m.list("Healthy") {
		var containers []object
		m.get(each.address, r.URL.RequestURI(), &containers)
		for _, container := range containers {
			container["Names"] = []string{fmt.Sprint("/", each.name, container["Names"].([]any)[0])}
		}
		all = append(all, containers...)
	}
	reply(w, all)
}

// emptiest is all the scheduling there is: it knows no filter and no constraint.
func (m manager) emptiest() (address string) {
	fewest := math.MaxInt
	for _, each := range m.list("Healthy") {
		var info struct{ Containers int }
		if m.get(each.address, "/info", &info) == nil && info.Containers < fewest {
			address, fewest = each.address, info.Containers
		}
	}
	return address
}

func (m manager) holder(container string) string {
	for _, each := range m.list("Healthy") {
		if _, err := m.call("GET", each.address, "/containers/"+container+"/json"); err == nil {
			return each.address
		}
	}
	return ""
}

func (m manager) forward(w http.ResponseWriter, r *http.Request, address string) {
	if address == "" {
		http.Error(w, "No such container, or no healthy node available in the cluster", http.StatusNotFound)
		return
	}
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: scheme(m.tls), Host: address})
	proxy.Transport, proxy.FlushInterval = m.transport, -1
	proxy.ServeHTTP(w, r)
}
