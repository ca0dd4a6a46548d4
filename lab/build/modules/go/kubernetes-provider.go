// The provider's own main embeds a generated schema that its Go module leaves out. Deployments do not read it.
package main

import "github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/provider"

var version string

func main() { provider.Serve("kubernetes", version, []byte("{}"), nil) }
