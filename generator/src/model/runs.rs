//! Long text and bytes that mostly repeat a few short pieces, as deeply nested input does.

/// Anything shorter is left as it is.
const SHORTEST_WHOLE: usize = 1024;
const SHORTEST_RUN: usize = 256;
const LONGEST_PIECE: usize = 48;

#[derive(Clone, Debug, PartialEq)]
pub struct Run<T> {
    pub piece: Vec<T>,
    /// One for what lies between the repetitions.
    pub times: usize,
}

/// `None` unless the items are many, and more than half of them are in runs.
pub fn fold<T: Clone + PartialEq>(items: &[T]) -> Option<Vec<Run<T>>> {
    if items.len() < SHORTEST_WHOLE {
        return None;
    }
    let mut runs: Vec<Run<T>> = Vec::new();
    let mut rest = items;
    while let Some(first) = rest.first() {
        let run = run_at_start(rest);
        rest = &rest[run.as_ref().map_or(1, |own| own.piece.len() * own.times)..];
        match (run, runs.last_mut()) {
            (Some(run), _) => runs.push(run),
            (None, Some(Run { piece, times: 1 })) => piece.push(first.clone()),
            (None, _) => runs.push(Run {
                piece: vec![first.clone()],
                times: 1,
            }),
        }
    }
    let folded: usize = runs.iter().map(|run| run.piece.len()).sum();
    (folded * 2 < items.len()).then_some(runs)
}

fn run_at_start<T: Clone + PartialEq>(items: &[T]) -> Option<Run<T>> {
    (1..=LONGEST_PIECE.min(items.len())).find_map(|length| {
        let piece = &items[..length];
        let times = items.chunks(length).take_while(|own| *own == piece).count();
        (length * times >= SHORTEST_RUN).then(|| Run {
            piece: piece.to_vec(),
            times,
        })
    })
}

pub fn unfold<T: Clone>(runs: &[Run<T>]) -> Vec<T> {
    let each = runs
        .iter()
        .flat_map(|run| std::iter::repeat_n(&run.piece, run.times));
    each.flatten().cloned().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_text_folds_and_unfolds() {
        let text = format!("x={}1{};", "f(".repeat(900), ")".repeat(900));
        let runs = fold(text.as_bytes()).unwrap();
        let shown = runs
            .iter()
            .map(|run| format!("{} {}", run.piece.escape_ascii(), run.times));
        assert_eq!(
            Vec::from_iter(shown),
            ["x= 1", "f( 900", "1 1", ") 900", "; 1"]
        );
        assert_eq!(unfold(&runs), text.as_bytes());
        assert_eq!(fold(&Vec::from_iter(0..2000)), None);
    }
}
