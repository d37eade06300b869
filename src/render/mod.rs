//! The wavefront path tracer.
