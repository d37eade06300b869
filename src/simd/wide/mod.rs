//! Arithmetic with one path in each lane.
