//! Divides an environment map into a few rectangles, each nearly even in importance.

use rayon::prelude::*;

/// Division stops when what is left to gain is this share of the whole.
const TOLERANCE: f64 = 0.01;

/// A rectangle of texels.
#[derive(Clone, Copy)]
pub(super) struct Region {
    pub corner: [u32; 2],
    pub size: [u32; 2],
    /// The sum of its texels' importance.
    pub sum: f64,
    /// Sampling it in proportion to this gives the least variance. It equals `sum` if it is even.
    pub weight: f64,
}

impl Region {
    fn measure(
        corner: [u32; 2],
        size: [u32; 2],
        importance: &(impl Fn(u32, u32) -> f32 + Sync),
    ) -> Self {
        let row = |y| {
            let values = (corner[0]..corner[0] + size[0]).map(|x| f64::from(importance(x, y)));
            values.fold([0.0; 2], |[sum, squares], value| [sum + value, squares + value * value])
        };
        let rows = (corner[1]..corner[1] + size[1]).into_par_iter();
        // Collected first, so that the order of the sum does not depend on the threads.
        let rows: Vec<_> = rows.with_min_len((1 << 15) / size[0] as usize + 1).map(row).collect();
        let [sum, squares] = [0, 1].map(|moment| rows.iter().map(|row| row[moment]).sum::<f64>());
        let weight = (squares * f64::from(size[0]) * f64::from(size[1])).sqrt();
        Self { corner, size, sum, weight }
    }

    fn unevenness(&self) -> f64 {
        self.weight - self.sum
    }
}

/// At most `limit` regions that cover every texel of any importance. Neighbours in the list are
/// near each other in the map, so that stratified choices spread out.
pub(super) fn divide(
    size: [u32; 2],
    limit: usize,
    importance: impl Fn(u32, u32) -> f32 + Sync,
) -> Vec<Region> {
    let mut regions = vec![Region::measure([0, 0], size, &importance)];
    regions.retain(|region| region.sum > 0.0);
    let total: f64 = regions.iter().map(|region| region.sum).sum();
    while !regions.is_empty() && regions.len() < limit {
        // A region must also be small, for its centre to stand for its direction.
        let need = |region: &Region| {
            let span = f64::from(region.size[0] - 1) / f64::from(size[0]) * 2.0
                + f64::from(region.size[1] - 1) / f64::from(size[1]);
            region.unevenness() + region.sum * span * span
        };
        if regions.iter().map(need).sum::<f64>() <= TOLERANCE * total {
            break;
        }
        let by_need = |a: &usize, b: &usize| need(&regions[*a]).total_cmp(&need(&regions[*b]));
        let worst = (0..regions.len()).max_by(by_need).expect("there is a region");
        let Region { corner, size, .. } = regions[worst];
        let axis = usize::from(size[1] > size[0]);
        let (mut low_size, mut high_corner, mut high_size) = (size, corner, size);
        low_size[axis] /= 2;
        high_corner[axis] += low_size[axis];
        high_size[axis] -= low_size[axis];
        let halves = [(corner, low_size), (high_corner, high_size)]
            .map(|(corner, size)| Region::measure(corner, size, &importance));
        regions.splice(worst..=worst, halves.into_iter().filter(|half| half.sum > 0.0));
    }
    regions
}
