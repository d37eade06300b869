//! Pictures and pages, written atomically.
