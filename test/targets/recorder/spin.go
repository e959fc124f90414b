// Spends its time in main.advanceSeed.
package main

import "time"

//go:noinline
func advanceSeed(seed uint64) uint64 {
	for i := 0; i < 1000000; i++ {
		seed = seed*6364136223846793005 + 1
	}
	return seed
}

func main() {
	seed := uint64(1)
	for round := 0; round < 300; round++ {
		seed = advanceSeed(seed)
	}
	time.Sleep(time.Millisecond)
	println(seed)
}
