//! How one figure went through a series of dumps.

/// Growth of less than this part of a figure is noise.
const NOISE_PART: u64 = 20;
/// A figure has levelled off once it grows at less than this part of its rate just before.
const SLOWED: f64 = 0.25;

/// How a figure went.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Course {
    /// It is about the same, or less.
    Still,
    /// It grew, and then stopped.
    LevelledOff,
    /// It went up and down.
    Wavered,
    /// It grew, but by less than counts.
    Crept,
    /// It grew between two dumps.
    Grew,
    /// It grew through several, and up to the last.
    KeptGrowing,
}

impl Course {
    /// `values` are those of at least one dump. Without `seconds`, the dumps count as evenly spaced.
    pub(super) fn of(values: &[u64], seconds: Option<&[f64]>, least: u64) -> Self {
        let steps = values.len() - 1;
        let newest = values[steps];
        let rise = newest.saturating_sub(values[0]);
        if rise < least.max(1) {
            return if rise > newest / NOISE_PART { Self::Crept } else { Self::Still };
        }
        if steps == 1 {
            return Self::Grew;
        }
        let step = |index: usize| values[index + 1] as f64 - values[index] as f64;
        let rate = |index: usize| step(index) / seconds.map_or(1.0, |seconds| seconds[index + 1] - seconds[index]);
        let smallest_step = least as f64 / (2 * steps) as f64;
        // Under noise, a leak still leaves each of the later values above all of the earlier ones.
        let has_fallen = (0..steps).any(|index| -step(index) > smallest_step.max((values[index] / NOISE_PART) as f64));
        let (earlier_half, later_half) = values.split_at(values.len() / 2);
        if has_fallen && (later_half.iter().min() <= earlier_half.iter().max() || step(steps - 1) < 0.0) {
            return Self::Wavered;
        }
        let is_last_step_real = step(steps - 1) >= smallest_step;
        if is_last_step_real && rate(steps - 1) >= SLOWED * rate(steps - 2) {
            Self::KeptGrowing
        } else {
            Self::LevelledOff
        }
    }

    /// Whether it is what a leak does.
    pub fn is_growth(self) -> bool {
        self >= Self::Grew
    }

    /// In a word or two.
    pub fn name(self) -> &'static str {
        match self {
            Self::Still => "did not grow",
            Self::LevelledOff => "levelled off",
            Self::Wavered => "went up and down",
            Self::Crept => "grew a little",
            Self::Grew => "grew",
            Self::KeptGrowing => "kept growing",
        }
    }
}
