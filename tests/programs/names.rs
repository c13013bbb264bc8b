// Rust names, with a trait, generics and a closure in them.

/// Hides a value from the optimiser, on compilers too old to have their own.
#[inline(always)]
fn black_box(value: u64) -> u64 {
    unsafe { std::ptr::read_volatile(&value) }
}

trait Work {
    fn work(&self) -> u64;
}

struct Engine<T>(T);

impl<T: Fn(u64) -> u64> Work for Engine<T> {
    #[inline(never)]
    fn work(&self) -> u64 {
        (0..black_box(100)).map(&self.0).sum()
    }
}

#[inline(always)]
fn stir(value: u64) -> u64 {
    black_box(value.wrapping_mul(31))
}

fn main() {
    black_box(Engine(|value| stir(value)).work());
}
