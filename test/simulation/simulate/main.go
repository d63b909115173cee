// Simulate runs scripts of the simulation, or those of a range of seeds. It prints each that fails, shortened.
package main

import (
	"flag"
	"fmt"
	"io"
	"os"

	"github.com/example/memcached-operator/test/simulation"
)

func main() {
	first := flag.Uint64("seed", 0, "The first seed.")
	count := flag.Uint64("seeds", 1, "How many seeds to run, where no script's file is named.")
	limit := flag.Int("failures", 1, "How many failures to stop at.")
	traces := flag.Bool("trace", false, "Tell all that happens.")
	imports := flag.Bool("import", false, "Make the seeds' scripts those of an import.")
	flag.Parse()
	generate := simulation.Generate
	if *imports {
		generate = simulation.GenerateImport
	}
	var trace io.Writer
	if *traces {
		trace = os.Stdout
	}

	failures := 0
	for _, file := range flag.Args() {
		script, err := simulation.Load(file)
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(2)
		}
		if breach := simulation.Run(script, trace); breach != nil {
			fmt.Printf("%s breaks a promise: %v\n", file, breach)
			failures++
		}
	}
	for seed := *first; flag.NArg() == 0 && seed < *first+*count && failures < *limit; seed++ {
		if script := generate(seed); simulation.Run(script, trace) != nil {
			fmt.Println(simulation.Explain(script))
			failures++
		}
	}
	os.Exit(min(failures, 1))
}
