// Go names, with a method on a pointer.
package main

type engine struct{ state uint64 }

//go:noinline
func (e *engine) work() {
	for i := uint64(0); i < 200000000; i++ {
		e.state = e.state*31 + i
	}
}

func main() {
	new(engine).work()
}
