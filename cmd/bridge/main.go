// Command bridge lets coding agents work together.
package main

import (
	"os"

	"session-bridge/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr, os.Getenv)) }
