//! A refitted structure finds what a fresh one does.

use apexray::accel::{Accel, BuildError, BuildOptions};
use apexray::glam::{Affine3, Vec3};

use super::queries::{mixed_rays, mixed_scene};
use super::shapes::{Random, in_place, moved, placed, square};
use super::truth::{Truth, every_build};

#[test]
fn follows_deformed_meshes_and_moved_instances() {
    let mut random = Random::new(1);
    let ((mut meshes, mut instances), rays) = (mixed_scene(&mut random), mixed_rays(&mut random));
    meshes[3] = random.soup(9000, 0.05);
    let mut accels: Vec<_> =
        every_build().map(|options| Accel::build(&meshes, &instances, &options).unwrap()).collect();

    // Bent far beyond the old boxes and apex maps.
    for mesh in &mut meshes[..4] {
        *mesh = moved(mesh, |p| p + Vec3::new((3.0 * p.y).sin(), 0.5 * p.x, p.y * p.y));
    }
    instances.iter_mut().for_each(|instance| *instance = random.instance(instance.mesh, 3.0));
    let truth = Truth::new(&meshes, &instances, &rays);
    assert!(truth.sure_hits() > 150);
    for accel in &mut accels {
        let before = accel.summary();
        accel.refit(&meshes, &instances, &[0, 1, 2, 3]).unwrap();
        let after = accel.summary();
        assert_eq!((after.blas.nodes, after.tlas.nodes), (before.blas.nodes, before.tlas.nodes));
        assert!(
            after.tlas.sah_cost > before.tlas.sah_cost,
            "the old topology should fit the new places worse"
        );
        truth.check(accel);
    }
}

#[test]
fn follows_instances_that_appear_vanish_or_change_their_mesh() {
    let mut random = Random::new(2);
    let (meshes, rays) =
        ([random.soup(20, 0.8), random.soup(20, 0.8), random.soup(20, 0.8)], random.rays(200, 1.5));
    let hidden = |mesh| placed(mesh, Affine3::from_scale(Vec3::ZERO));
    let [a, b, c] = [0, 0, 1].map(|mesh| random.instance(mesh, 1.0));
    let frames = [
        [a, hidden(0), c],
        [a, b, c],
        [hidden(0), b, c],
        [a, b, hidden(1)],
        [a, b, c],
        [a, b, in_place(2)],
        [c, b, a],
    ];
    for options in [BuildOptions::default(), BuildOptions::default().as_authored()] {
        let mut accel = Accel::build(&meshes, &frames[0], &options).unwrap();
        for instances in &frames {
            accel.refit(&meshes, instances, &[]).unwrap();
            Truth::new(&meshes, instances, &rays).check(&accel);
        }
    }
}

#[test]
fn refuses_other_numbers_of_things() {
    let mut accel = Accel::build(&[square()], &[in_place(0)], &BuildOptions::default()).unwrap();
    let changed = Err(BuildError::ChangedTopology);
    assert_eq!(accel.refit(&[square()], &[in_place(0); 2], &[]), changed);
    assert_eq!(accel.refit(&[Random::new(3).soup(3, 1.0)], &[in_place(0)], &[0]), changed);
    assert_eq!(accel.refit(&[square()], &[in_place(0)], &[1]), changed);
}
