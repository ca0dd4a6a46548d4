package main

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"
)

// etcd speaks the v2 API, under PATH/docker/swarm.
type etcd struct {
	roots  []string
	client *http.Client
}

type entry struct {
	Value string
	Nodes []entry
}

func newEtcd(discovery string, config *tls.Config) *etcd {
	rest, ok := strings.CutPrefix(discovery, "etcd://")
	if !ok {
		log.Fatal("discovery service not supported")
	}
	addresses, prefix, _ := strings.Cut(rest, "/")
	store := &etcd{client: &http.Client{Timeout: 3 * time.Second, Transport: &http.Transport{TLSClientConfig: config}}}
	for _, address := range strings.Split(addresses, ",") {
		store.roots = append(store.roots, scheme(config)+"://"+path.Join(address, "v2/keys", prefix, "docker/swarm"))
	}
	return store
}

// call tries each member in turn. A missing key and a failed comparison are answers, with an empty entry.
func (store *etcd) call(method, key string) (found entry, err error) {
	for _, root := range store.roots {
		request, _ := http.NewRequest(method, root+"/"+key, nil)
		var response *http.Response
		if response, err = store.client.Do(request); err != nil {
			continue
		}
		var answer struct{ Node entry }
		err = json.NewDecoder(response.Body).Decode(&answer)
		response.Body.Close()
		if err == nil && response.StatusCode < 500 {
			return answer.Node, nil
		}
		err = fmt.Errorf("%s: %s", root, response.Status)
	}
	return found, err
}

func (store *etcd) put(key, value string, ttl time.Duration, condition string) (entry, error) {
	return store.call("PUT", fmt.Sprintf("%s?value=%s&ttl=%.0f&%s", key, url.QueryEscape(value), ttl.Seconds(), condition))
}

func (store *etcd) nodes() (addresses []string, err error) {
	folder, err := store.call("GET", "nodes?quorum=true&sorted=true")
	for _, node := range folder.Nodes {
		addresses = append(addresses, node.Value)
	}
	return addresses, err
}

// campaign takes the leader's key if it is free, renews it if it is ours, and gives its holder.
func (store *etcd) campaign(address string, ttl time.Duration) string {
	store.put("leader", address, ttl, "prevExist=false")
	store.put("leader", address, ttl, "prevValue="+url.QueryEscape(address))
	leader, _ := store.call("GET", "leader?quorum=true")
	return leader.Value
}
