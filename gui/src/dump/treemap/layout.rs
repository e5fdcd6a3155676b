//! Where a treemap's regions go. Area is size, and it also decides how deep the map goes.

use egui::{Rect, Vec2};
use heapglass::memory::regions::Region;

/// A region is divided if both its sides are this long, and drawn if both are the second.
const DIVIDED_SIDE: f32 = 20.0;
const DRAWN_SIDE: f32 = 2.0;
/// A region at the top is divided only if it is this big, and so has room for its name in a strip.
pub const STRIP: f32 = 20.0;
const NAMED_SIZE: Vec2 = Vec2::new(90.0, 2.5 * STRIP);

#[derive(Debug)]
pub struct Cell {
    pub rect: Rect,
    /// Which part of the whole it is in, which part of that, and so on.
    pub path: Vec<usize>,
    pub has_strip: bool,
    pub is_leaf: bool,
}

impl Cell {
    /// The regions from the top down to this one.
    pub fn regions<'a>(&self, whole: &'a Region) -> impl Iterator<Item = &'a Region> {
        self.path.iter().scan(whole, |region, &part| {
            *region = &region.parts[part];
            Some(*region)
        })
    }
}

/// Each cell before those inside it.
pub fn cells(whole: &Region, rect: Rect) -> Vec<Cell> {
    let mut cells = Vec::new();
    divide(whole, rect, &[], &mut cells);
    cells
}

fn divide(region: &Region, rect: Rect, path: &[usize], cells: &mut Vec<Cell>) {
    let sizes: Vec<f64> = region.parts.iter().map(|part| part.bytes as f64).collect();
    for (number, (part, rect)) in region.parts.iter().zip(squarify(&sizes, rect)).enumerate() {
        if rect.size().min_elem() < DRAWN_SIDE {
            continue;
        }
        let rect = if path.is_empty() { rect.shrink(1.0) } else { rect };
        let path = [path, &[number]].concat();
        let least = if path.len() == 1 { NAMED_SIZE } else { Vec2::splat(DIVIDED_SIDE) };
        let is_leaf = part.parts.is_empty() || rect.width() < least.x || rect.height() < least.y;
        let has_strip = path.len() == 1 && !is_leaf;
        cells.push(Cell { rect, path: path.clone(), has_strip, is_leaf });
        if !is_leaf {
            divide(part, rect.with_min_y(rect.top() + if has_strip { STRIP } else { 0.0 }), &path, cells);
        }
    }
}

/// Fills `free` with rectangles in proportion to `sizes`, which fall. Each row along the shorter side takes them for as
/// long as that makes its worst one more nearly square (Bruls, Huizing and van Wijk, 2000).
fn squarify(mut sizes: &[f64], mut free: Rect) -> Vec<Rect> {
    let mut rects = Vec::new();
    let mut left = sizes.iter().sum::<f64>();
    while let Some(&biggest) = sizes.first().filter(|_| free.is_positive() && left > 0.0) {
        let (along, across) = if free.width() < free.height() { (0, 1) } else { (1, 0) };
        let side = f64::from(free.size()[along]);
        let depth = f64::from(free.size()[across]);
        let worst_ratio = |sum: f64, smallest: f64| {
            let thickness = depth * sum / left;
            (side * biggest / sum / thickness).max(thickness / (side * smallest / sum))
        };
        let mut count = 1;
        let mut sum = biggest;
        while let Some(&next) =
            sizes.get(count).filter(|&&next| worst_ratio(sum + next, next) <= worst_ratio(sum, sizes[count - 1]))
        {
            count += 1;
            sum += next;
        }
        let mut next = free;
        next.max[across] = free.min[across] + (depth * sum / left) as f32;
        for size in &sizes[..count] {
            next.max[along] = next.min[along] + (side * size / sum) as f32;
            rects.push(next);
            next.min[along] = next.max[along];
        }
        free.min[across] = next.max[across];
        left -= sum;
        sizes = &sizes[count..];
    }
    rects
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rectangles_have_their_share_of_the_area_and_do_not_overlap() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..200 {
            let mut sizes: Vec<f64> = (0..random.usize(1..60)).map(|_| 1.0 + random.f64().powi(4) * 1000.0).collect();
            sizes.sort_by(|a, b| b.total_cmp(a));
            let whole = Rect::from_min_size(
                egui::pos2(10.0, 20.0),
                egui::vec2(random.u16(50..1500).into(), random.u16(50..900).into()),
            );
            let rects = squarify(&sizes, whole);
            let total = sizes.iter().sum::<f64>();
            assert_eq!(rects.len(), sizes.len());
            for (at, (rect, size)) in rects.iter().zip(&sizes).enumerate() {
                assert!((f64::from(rect.area() / whole.area()) - size / total).abs() < 1e-4);
                assert!(whole.expand(0.01).contains_rect(*rect));
                assert!(rects[..at].iter().all(|other| !other.intersect(rect.shrink(0.01)).is_positive()));
            }
        }
    }
}
