// Stand-in for flannel's CNI plugin: turns flanneld's subnet file into a configuration for `bridge`, and runs that.
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

const (
	subnetFile = "/run/flannel/subnet.env"
	// DEL must undo what ADD did even when flanneld is gone, so each container's configuration is kept here.
	savedDir = "/var/lib/cni/flannel"
)

type object = map[string]any

type network struct {
	CNIVersion string `json:"cniVersion"`
	Name       string `json:"name"`
	Delegate   object `json:"delegate"`
}

func bridgeConfig(conf network) ([]byte, error) {
	text, err := os.ReadFile(subnetFile)
	if err != nil {
		return nil, fmt.Errorf("failed to load flannel 'subnet.env' file: %w", err)
	}
	lease := map[string]string{}
	for _, line := range strings.Fields(string(text)) {
		key, value, _ := strings.Cut(line, "=")
		lease[key] = value
	}
	_, subnet, subnetErr := net.ParseCIDR(lease["FLANNEL_SUBNET"])
	mtu, mtuErr := strconv.Atoi(lease["FLANNEL_MTU"])
	if err := errors.Join(subnetErr, mtuErr); err != nil {
		return nil, fmt.Errorf("%s: %w", subnetFile, err)
	}
	bridge := object{"type": "bridge", "isGateway": true, "mtu": mtu, "ipMasq": lease["FLANNEL_IPMASQ"] != "true"}
	maps.Copy(bridge, conf.Delegate)
	bridge["name"], bridge["cniVersion"] = conf.Name, conf.CNIVersion
	bridge["ipam"] = object{
		"type":   "host-local",
		"ranges": [][]object{{{"subnet": subnet.String()}}},
		"routes": []object{{"dst": lease["FLANNEL_NETWORK"]}},
	}
	return json.Marshal(bridge)
}

func runBridge(config []byte) error {
	for _, dir := range filepath.SplitList(os.Getenv("CNI_PATH")) {
		if path, err := exec.LookPath(filepath.Join(dir, "bridge")); err == nil {
			bridge := exec.Command(path)
			bridge.Stdin, bridge.Stdout, bridge.Stderr = bytes.NewReader(config), os.Stdout, os.Stderr
			return bridge.Run()
		}
	}
	return fmt.Errorf("failed to find plugin \"bridge\" in path [%s]", os.Getenv("CNI_PATH"))
}

func add(saved string) error {
	var conf network
	if err := json.NewDecoder(os.Stdin).Decode(&conf); err != nil {
		return err
	}
	config, err := bridgeConfig(conf)
	if err != nil {
		return err
	}
	if err := errors.Join(os.MkdirAll(savedDir, 0o700), os.WriteFile(saved, config, 0o600)); err != nil {
		return err
	}
	return runBridge(config)
}

func del(saved string) error {
	config, err := os.ReadFile(saved)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		err = runBridge(config)
	}
	if err != nil {
		return err
	}
	return os.Remove(saved)
}

func main() {
	var err error
	saved := filepath.Join(savedDir, os.Getenv("CNI_CONTAINERID"))
	switch command := os.Getenv("CNI_COMMAND"); command {
	case "ADD":
		err = add(saved)
	case "DEL":
		err = del(saved)
	case "CHECK":
	case "VERSION":
		fmt.Println(`{"cniVersion":"1.0.0","supportedVersions":["0.3.0","0.3.1","0.4.0","1.0.0"]}`)
	default:
		err = fmt.Errorf("unknown CNI_COMMAND %q", command)
	}
	if err == nil {
		return
	}
	// A bridge that ran and failed has already printed its own error.
	if exit := new(exec.ExitError); !errors.As(err, &exit) {
		_ = json.NewEncoder(os.Stdout).Encode(object{"code": 999, "msg": err.Error()})
	}
	os.Exit(1)
}
