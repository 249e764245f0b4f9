use fuzz_rt::Iteration;
use spans::Spans;

fn spans_are_apart(set: &Spans) -> bool {
    set.spans().windows(2).all(|pair| pair[0].1 < pair[1].0)
}

fn memory_follows_the_input(iteration: &Iteration) {
    assert!(iteration.allocated_bytes < 100_000 + 1_000 * iteration.input_bytes);
}
