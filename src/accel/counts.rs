use std::iter::Sum;
use std::ops::{Add, AddAssign};

use serde::Serialize;

/// The work that traversal did for one ray, or for several together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    /// Tests of a ray against the four boxes of a TLAS node.
    pub tlas_node_visits: u64,
    /// Tests of a ray against the four boxes of a BLAS node.
    pub blas_node_visits: u64,
    /// Triangles in the leaves that were reached.
    pub triangle_tests: u64,
    /// Times that a ray passed an instance's world box and was carried into its BLAS.
    pub instance_entries: u64,
    /// Entries that found no hit within the ray's interval at the time.
    pub instance_false_positives: u64,
    /// Those of them whose ray misses the instance's exact box: what looseness alone costs.
    pub avoidable_false_positives: u64,
    /// Leaves whose box was hit and none of whose triangles was.
    pub leaf_false_positives: u64,
}

impl Counts {
    /// Node visits on both levels.
    pub fn node_visits(&self) -> u64 {
        self.tlas_node_visits + self.blas_node_visits
    }
}

impl AddAssign for Counts {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.tlas_node_visits += other.tlas_node_visits;
        self.blas_node_visits += other.blas_node_visits;
        self.triangle_tests += other.triangle_tests;
        self.instance_entries += other.instance_entries;
        self.instance_false_positives += other.instance_false_positives;
        self.avoidable_false_positives += other.avoidable_false_positives;
        self.leaf_false_positives += other.leaf_false_positives;
    }
}

impl Add for Counts {
    type Output = Self;

    fn add(mut self, other: Self) -> Self {
        self += other;
        self
    }
}

impl Sum for Counts {
    fn sum<I: Iterator<Item = Self>>(counts: I) -> Self {
        counts.fold(Self::default(), Add::add)
    }
}
