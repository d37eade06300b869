//! Vectors seen as blocks of four lanes.
