// Package parallel runs a function over a list, side by side.
package parallel

import "sync"

// Map gives each item a goroutine, so that one hung editor costs one wait.
func Map[In, Out any](items []In, do func(In) Out) []Out {
	results := make([]Out, len(items))
	var running sync.WaitGroup
	for i, item := range items {
		if i == len(items)-1 {
			results[i] = do(item)
		} else {
			running.Go(func() { results[i] = do(item) })
		}
	}
	running.Wait()
	return results
}
