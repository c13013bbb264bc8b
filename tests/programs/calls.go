// Spends its time in one call, for the test of profile-guided optimization.
package main

var state uint64

//go:noinline
func work(i uint64) {
	state = state*31 + i
}

//go:noinline
func loop() {
	for i := uint64(0); i < 100000000; i++ {
		work(i)
	}
}

func main() {
	loop()
}
