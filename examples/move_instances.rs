//! Moves instances from frame to frame, and updates the structure instead of building it again.

use apexray::accel::{Accel, BuildOptions, Hit, Query, Repair};
use apexray::geometry::{Instance, Mesh};
use apexray::glam::{Affine3, Vec3};
use apexray::math::Ray;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let meshes = [Mesh::new(vec![Vec3::ZERO, Vec3::X, Vec3::Y], vec![[0, 1, 2]])?];
    let in_line = |place: u16| Instance {
        mesh: 0,
        world_from_object: Affine3::from_translation(Vec3::X * f32::from(place)),
    };
    let mut instances: Vec<_> = (0..1000).map(in_line).collect();
    let mut accel = Accel::build_movable(&meshes, &instances, &[0], &BuildOptions::default())?;

    let (sensor, mut hit) = ([Ray::new(Vec3::new(0.25, 0.25, 1.0), Vec3::NEG_Z)], [Hit::MISS]);
    for frame in 1..=5 {
        instances.iter_mut().for_each(|instance| instance.world_from_object.translation.x -= 1.0);
        // Meshes whose vertices had moved would be listed here too.
        accel.update(&meshes, &instances, &[], Repair::Adaptive)?;
        accel.trace(Query::Closest, &sensor, &mut hit);
        let time = accel.times().total();
        println!("frame {frame}: updated in {time:.0?}; instance {} is passing", hit[0].instance);
    }
    Ok(())
}
