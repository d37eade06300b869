//! Bounds a turning ball with an apex point map, beside the box of its turned box.

use apexray::geometry::ApexMap;
use apexray::glam::{Affine3, Quat, Vec3};

fn main() {
    let on_spiral = |index: u16| {
        let height = f32::from(index) / 500.0 - 1.0;
        Quat::from_rotation_y(2.4 * f32::from(index))
            * Vec3::new((1.0 - height * height).sqrt(), height, 0.0)
    };
    let ball: Vec<_> = (0..=1000).map(on_spiral).collect();
    let map = ApexMap::new(&ball, 8);
    println!("{} points in {} bytes", ball.len(), map.bytes());

    for degrees in [0.0f32, 20.0, 40.0, 60.0] {
        let turn = Affine3::from_axis_angle(Vec3::ONE.normalize(), degrees.to_radians());
        let (apex, naive) = (map.bounds(&turn), map.object_bounds().transformed(&turn));
        println!("at {degrees:2}°, the area is {:.1} instead of {:.1}", apex.area(), naive.area());
    }
}
