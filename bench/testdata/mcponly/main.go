// Command mcponly is the floor of start-up: it only imports mcp-go's server.
package main

import (
	"fmt"

	"github.com/mark3labs/mcp-go/server"
)

func main() { fmt.Println(server.NewMCPServer("floor", "1") != nil) }
