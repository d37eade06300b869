//! Low-discrepancy points, and the warps and distributions that shape them.
