//! Back and forward.

/// So many places are remembered.
const DEEPEST: usize = 100;

/// The places that a tab has been, and the one where it is.
#[derive(Debug)]
pub struct History<Place> {
    places: Vec<Place>,
    at: usize,
}

impl<Place: PartialEq> History<Place> {
    pub fn new(start: Place) -> Self {
        Self { places: vec![start], at: 0 }
    }

    pub fn here(&self) -> &Place {
        &self.places[self.at]
    }

    /// For a change that is too small to go back over.
    pub fn here_mut(&mut self) -> &mut Place {
        &mut self.places[self.at]
    }

    pub fn go(&mut self, place: Place) {
        if place != *self.here() {
            self.places.truncate(self.at + 1);
            self.places.drain(..self.places.len().saturating_sub(DEEPEST));
            self.at = self.places.len();
            self.places.push(place);
        }
    }

    /// Whether there is a place so many steps forward, or back if they are negative.
    pub fn can_step(&self, steps: isize) -> bool {
        self.at.checked_add_signed(steps).is_some_and(|at| at < self.places.len())
    }

    pub fn step(&mut self, steps: isize) {
        if self.can_step(steps) {
            self.at = self.at.saturating_add_signed(steps);
        }
    }

    pub fn places(&self) -> &[Place] {
        &self.places
    }
}
