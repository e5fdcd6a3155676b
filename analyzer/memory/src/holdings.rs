//! All sizeable collections of a heap, added up by holder: what the leak search judges and two dumps are compared by.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use heapglass_java::{Holder, Java, names};

use crate::accumulation::{AccumulationPoint, Container, Finder};

/// What one holder holds.
#[derive(Clone, Debug)]
pub struct Holding {
    /// The holder.
    pub holder: Holder,
    /// Its accumulation points, the biggest first. There is at least one.
    pub points: Vec<AccumulationPoint>,
}

impl Holding {
    /// The biggest accumulation point.
    pub fn main(&self) -> &AccumulationPoint {
        &self.points[0]
    }

    /// The bytes of all its accumulation points.
    pub fn bytes(&self) -> u64 {
        self.points.iter().map(|point| point.bytes).sum()
    }

    /// The entries of the accumulation points that are like the biggest.
    pub fn entries(&self) -> u64 {
        let alike = self.points.iter().filter(|point| point.member_class() == self.main().member_class());
        alike.map(|point| point.entries).sum()
    }

    /// The class of key, value or element that retains most; failing that, of the container.
    pub fn class(&self, java: &Java<'_>) -> String {
        let main = self.main();
        let own = java.class_id(main.object);
        let class = if main.container == Container::Linked && java.is_application(own) {
            own
        } else {
            main.member_class().unwrap_or(own)
        };
        names::stable(&java.classes()[class].name)
    }
}

/// The strongly held accumulation points of at least `least_bytes`, by holder, the biggest first.
pub fn holdings(java: &Java<'_>, least_bytes: u64) -> Vec<Holding> {
    let mut by_holder = BTreeMap::<_, Holding>::new();
    for point in (Finder { java, least_bytes: least_bytes.max(1), strong_only: true }).below(java.tree().root()) {
        // A crowd has several holders, so the root path of one of its objects would blame the wrong one.
        if point.container == Container::Crowd && java.tree().stand_in().is_none() {
            continue;
        }
        let holder = java.holder(point.object);
        // A pool's threads differ only in their numbers, so they count as one holder.
        let key = (names::without_numbers(&holder.name), holder.class.is_some());
        by_holder.entry(key).or_insert(Holding { holder, points: Vec::new() }).points.push(point);
    }
    let mut holdings: Vec<Holding> = by_holder.into_values().collect();
    holdings.sort_by_key(|holding| Reverse(holding.bytes()));
    holdings
}
