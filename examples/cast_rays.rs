//! Casts rays at instances of a mesh, with no renderer involved.

use apexray::accel::{Accel, BuildOptions, Hit, Query};
use apexray::geometry::{Instance, Mesh};
use apexray::glam::{Affine3, Vec3};
use apexray::math::Ray;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let triangle = Mesh::new(vec![Vec3::ZERO, Vec3::X, Vec3::Y], vec![[0, 1, 2]])?;
    let stair = |step: u8| Instance {
        mesh: 0,
        world_from_object: Affine3::from_translation(Vec3::new(1.0, 0.0, 1.0) * f32::from(step)),
    };
    let instances: Vec<_> = (0..4).map(stair).collect();
    let accel = Accel::build(&[triangle], &instances, &BuildOptions::default())?;

    // The speed comes from batches: pass as many rays at once as you have.
    let down_at = |x: u8| Ray::new(Vec3::new(f32::from(x) + 0.25, 0.25, 10.0), Vec3::NEG_Z);
    let rays: Vec<_> = (0..5).map(down_at).collect();
    let mut hits = vec![Hit::MISS; rays.len()];
    accel.trace(Query::Closest, &rays, &mut hits);

    for (ray, hit) in rays.iter().zip(&hits) {
        match hit.is_hit() {
            true => println!("instance {} at {}", hit.instance, ray.at(hit.t)),
            false => println!("nothing below {}", ray.origin),
        }
    }
    Ok(())
}
