package main

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"sort"
	"sync"
	"time"
)

type engine struct {
	address, name, id, status, lastError string
	failures                             int
	nextCheck                            time.Time
}

type cluster struct {
	sync.Mutex
	engines   map[string]*engine
	primary   string
	tls       *tls.Config
	transport *http.Transport
}

// follow keeps the engines in step with etcd. While etcd is away, they stay as they are.
func (c *cluster) follow(store *etcd) {
	for ; ; time.Sleep(300 * time.Millisecond) {
		addresses, err := store.nodes()
		if err != nil {
			log.Printf("Discovery error: %v", err)
			time.Sleep(3 * time.Second)
			continue
		}
		c.Lock()
		engines := map[string]*engine{}
		for _, address := range addresses {
			each := c.engines[address]
			if each == nil {
				each = &engine{address: address, name: "(unknown)", status: "Pending"}
			}
			if time.Now().After(each.nextCheck) {
				each.nextCheck = time.Now().Add(30 * time.Second)
				go c.check(each)
			}
			engines[address] = each
		}
		c.engines = engines
		c.Unlock()
	}
}

// check is as slow to see a change as the real manager: every 30 s at best, and ever more rarely while Pending.
func (c *cluster) check(each *engine) {
	var info struct{ ID, Name string }
	err := c.get(each.address, "/v1.31/info", &info)
	id := info.ID + "|" + each.address
	c.Lock()
	defer c.Unlock()
	switch {
	case err != nil:
		each.failures++
		each.lastError = err.Error()
		if each.status == "Pending" {
			each.nextCheck = each.nextCheck.Add(time.Second << min(each.failures, 14))
		} else if each.failures >= 3 {
			each.status = "Unhealthy"
		}
	case each.id != "" && each.id != id:
		each.status = "Pending"
		each.lastError = fmt.Sprintf("Engine (ID: %s, Addr: %s) shows up with another ID:%s.", each.id, each.address, id)
	default:
		each.id, each.name, each.status, each.lastError, each.failures = id, info.Name, "Healthy", "", 0
	}
}

// list gives copies of the engines, by address: all of them, or those with this status.
func (c *cluster) list(status string) (engines []engine) {
	c.Lock()
	defer c.Unlock()
	for _, each := range c.engines {
		if status == "" || each.status == status {
			engines = append(engines, *each)
		}
	}
	sort.Slice(engines, func(a, b int) bool { return engines[a].address < engines[b].address })
	return engines
}

// call gives the body of a successful answer.
func (c *cluster) call(method, address, path string) ([]byte, error) {
	request, _ := http.NewRequest(method, scheme(c.tls)+"://"+address+path, nil)
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= 400 {
		err = fmt.Errorf("Error response from daemon: %s", body)
	}
	return body, err
}

func (c *cluster) get(address, path string, into any) error {
	body, err := c.call("GET", address, path)
	if err != nil {
		return err
	}
	return json.Unmarshal(body, into)
}
