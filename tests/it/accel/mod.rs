//! The ray caster against brute force, closed forms and counts made by hand.

mod apex;
mod builders;
mod counts;
mod hard_cases;
mod queries;
mod refit;
mod shapes;
mod truth;
