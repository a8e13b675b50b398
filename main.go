// Belfry is a job scheduler you can watch. Run "belfry --help" for its commands.
package main

import (
	"os"

	"github.com/belfry-scheduler/belfry/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
