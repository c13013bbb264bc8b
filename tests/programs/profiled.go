// Writes cpu.pb.gz and heap.pb.gz with Go's own profiler.
package main

import (
	"os"
	"runtime"
	"runtime/pprof"
)

var kept [][]byte
var state uint64

func main() {
	runtime.MemProfileRate = 1
	cpu, _ := os.Create("cpu.pb.gz")
	pprof.StartCPUProfile(cpu)
	for i := uint64(0); i < 200000000; i++ {
		state = state*31 + i
	}
	pprof.StopCPUProfile()

	for i := 0; i < 1000; i++ {
		kept = append(kept, make([]byte, 10000))
	}
	runtime.GC()
	heap, _ := os.Create("heap.pb.gz")
	pprof.WriteHeapProfile(heap)
}
