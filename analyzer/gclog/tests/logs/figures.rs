//! Figures against brute force, on random logs.

use fastrand::Rng;
use heapglass_gclog::Figures;

use crate::parse;

/// Pauses as their ends and lengths in whole milliseconds, and their log. Each frees the 100 MiB allocated before it.
fn random_log(rng: &mut Rng) -> (Vec<(u64, u64)>, String) {
    let (mut now, mut pauses, mut text) = (0, Vec::new(), vec!["[0.000s] Using Serial".to_owned()]);
    for id in 0..rng.u64(60..200) {
        let longest = if rng.u8(..20) == 0 { 20_000 } else { 300 };
        let millis = rng.u64(1..longest);
        now += rng.u64(500..3000) + millis;
        pauses.push((now, millis));
        text.push(format!("[{now}ms] GC({id}) Pause Young (Allocation Failure) 110M->10M(200M) {millis}.000ms"));
    }
    (pauses, text.join("\n"))
}

#[test]
fn percentiles_throughput_and_rates() {
    for seed in 0..20 {
        let (pauses, text) = random_log(&mut Rng::with_seed(seed));
        let (figures, end) = (Figures::of(&parse(text).all()), pauses[pauses.len() - 1].0);
        for (percent, found) in [
            (50, figures.pauses.p50_ms),
            (95, figures.pauses.p95_ms),
            (99, figures.pauses.p99_ms),
            (100, figures.pauses.max_ms),
        ] {
            let covers =
                |limit: &u64| pauses.iter().filter(|it| it.1 <= *limit).count() * 100 >= pauses.len() * percent;
            assert_eq!(Some(found as u64), pauses.iter().map(|it| it.1).filter(covers).min(), "seed {seed}");
        }

        let mut is_paused = vec![0u64; end as usize];
        pauses.iter().for_each(|&(end, millis)| is_paused[(end - millis) as usize..end as usize].fill(1));
        let mut so_far = vec![0];
        is_paused.iter().for_each(|paused| so_far.push(so_far[so_far.len() - 1] + paused));
        let worst = so_far.windows(60_001).map(|minute| minute[60_000] - minute[0]).max().unwrap();
        let is_close = |found: Option<f64>, expected: f64| (found.unwrap() / expected - 1.0).abs() < 1e-6;
        assert!(is_close(figures.throughput, 1.0 - so_far[end as usize] as f64 / end as f64), "seed {seed}");
        assert!(is_close(figures.worst_minute.map(|it| it.throughput), 1.0 - worst as f64 / 60_000.0), "seed {seed}");
        let allocated = (pauses.len() - 1) as f64 * f64::from(100 << 20);
        assert!(is_close(figures.allocation_rate, allocated * 1000.0 / (end - pauses[0].0) as f64), "seed {seed}");
    }
}

#[test]
fn a_range_has_the_pauses_that_end_in_it() {
    let (pauses, text) = random_log(&mut Rng::with_seed(1));
    let (log, inside) = (parse(text), pauses.iter().filter(|it| (20_000..=50_000).contains(&it.0)));
    let view = log.between(20.0, 50.0);
    assert_eq!((Figures::of(&view).pauses.total_ms as u64, view.seconds()), (inside.map(|it| it.1).sum(), Some(30.0)));
}
