"""What the tests, the benchmark and the fixtures' generator share."""
