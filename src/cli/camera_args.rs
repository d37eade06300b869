//! The flags that choose, place and adjust the camera.

use std::f32::consts::TAU;
use std::str::FromStr;

use anyhow::{Context, Result, bail};
use apexray::geometry::MAX_COORDINATE;
use apexray::glam::{Affine3, Vec3};
use apexray::render::{Orbit, Subject, find_camera, look_at};
use apexray::scene::{Camera, Projection, Scene};

use super::parse::within;

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Camera")]
pub struct CameraArgs {
    /// Which of the scene's cameras to use [default: its first; a scene with none is framed]
    #[arg(long, value_name = "NAME|INDEX")]
    camera: Option<String>,
    /// Frame the whole scene, from this many degrees from +Z towards +X and above the horizon
    #[arg(long, value_name = "AZIMUTH,ELEVATION", allow_hyphen_values = true, value_parser = numbers::<f32, 2>)]
    #[arg(conflicts_with_all = ["eye", "look_at"])]
    orbit: Option<[f32; 2]>,
    /// Where the camera stands
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = numbers::<f32, 3>)]
    eye: Option<[f32; 3]>,
    /// What it faces [default: with --eye, the middle of the scene]
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = numbers::<f32, 3>)]
    look_at: Option<[f32; 3]>,
    /// How directions map to the picture [default: the camera's own]
    #[arg(long, value_enum)]
    projection: Option<ProjectionKind>,
    /// The vertical field of view
    #[arg(long, value_name = "DEGREES", value_parser = within(0.001..=179.0f32))]
    fov: Option<f32>,
    /// The radius of the lens in scene units, for depth of field
    #[arg(long, value_name = "RADIUS", value_parser = within(0.0..=MAX_COORDINATE))]
    lens_radius: Option<f32>,
    /// The distance to the plane that is sharp [default: that of what the camera faces]
    #[arg(long, value_name = "DISTANCE", value_parser = within(1e-9..=MAX_COORDINATE))]
    focus_distance: Option<f32>,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum ProjectionKind {
    Perspective,
    Orthographic,
    Equirectangular,
}

/// A camera that is set up once, and then follows an animation or a turntable.
pub struct Viewpoint {
    camera: Camera,
    /// The scene's camera that it moves with, unless a flag has placed it.
    mount: Option<usize>,
    /// What a turntable turns about.
    pivot: Option<Vec3>,
}

impl Viewpoint {
    /// The camera in the scene as it is posed now, after this share of a whole turn.
    pub fn at(&self, scene: &Scene, turn: f32) -> Camera {
        let mounted = self.mount.map_or(&self.camera, |index| &scene.cameras[index]);
        let mut world_from_camera = mounted.world_from_camera;
        if let Some(pivot) = self.pivot {
            world_from_camera = Affine3::from_translation(pivot)
                * Affine3::from_rotation_y(TAU * turn)
                * Affine3::from_translation(-pivot)
                * world_from_camera;
        }
        Camera { world_from_camera, ..self.camera.clone() }
    }
}

impl CameraArgs {
    fn index(&self, scene: &Scene) -> Result<usize> {
        Ok(self.camera.as_ref().map_or(Ok(0), |wanted| find_camera(scene, wanted))?)
    }

    fn chosen<'a>(&self, scene: &'a Scene) -> Result<Option<&'a Camera>> {
        Ok(scene.cameras.get(self.index(scene)?))
    }

    /// The width over the height that suits the camera, if it has a wish.
    pub fn aspect_ratio(&self, scene: &Scene) -> Result<Option<f32>> {
        let chosen = self.chosen(scene)?;
        Ok(match self.adjusted(chosen.map(|camera| camera.projection))? {
            Projection::Equirectangular => Some(2.0),
            _ => chosen.and_then(|camera| camera.aspect_ratio),
        })
    }

    /// The camera for a picture of this width over height, which `turns` for a turntable.
    pub fn resolve(&self, scene: &Scene, aspect_ratio: f32, turns: bool) -> Result<Viewpoint> {
        let whole = Subject::new(scene);
        let middle = || self.look_at.map_or_else(|| whole.bounds().centre().into(), Vec3::from);
        let pivot = turns.then(middle);
        let chosen = self.chosen(scene)?;
        let projection = self.adjusted(chosen.map(|camera| camera.projection))?;
        let mut camera = match (chosen, self.orbit) {
            (Some(camera), None) => Camera { projection, ..camera.clone() },
            (_, angles) => {
                let angles = angles.map(|angles| angles.map(f32::to_radians));
                let orbit = angles.map(|[azimuth, elevation]| Orbit { azimuth, elevation });
                orbit.unwrap_or_default().frame(
                    pivot.map_or(whole, |it| whole.turning_about(it)),
                    projection,
                    aspect_ratio,
                )
            }
        };

        let eye = self.eye.map_or(camera.world_from_camera.translation, Vec3::from);
        let is_moved = self.eye.is_some() || self.look_at.is_some();
        if is_moved {
            let transform = look_at(eye, middle());
            camera.world_from_camera =
                transform.context("the camera stands where it should look; give --look-at")?;
        }
        let back = camera.world_from_camera.matrix3.z_axis;
        let depth = || (eye - middle()).dot(back).abs().max(1e-9);
        let original = chosen.map(|camera| camera.projection);
        match (&mut camera.projection, original) {
            (Projection::Perspective { lens_radius, focus_distance, .. }, _) => {
                let had_focus =
                    matches!(original, Some(Projection::Perspective { lens_radius: 1e-30.., .. }));
                let must_focus = *lens_radius > 0.0 && (is_moved || !had_focus);
                *focus_distance =
                    self.focus_distance.or(must_focus.then(depth)).unwrap_or(*focus_distance);
            }
            // As much shows at the subject as the perspective camera saw there.
            (
                Projection::Orthographic { half_height },
                Some(Projection::Perspective { y_fov, .. }),
            ) if self.orbit.is_none() => {
                *half_height = depth() * (y_fov / 2.0).tan();
            }
            _ => {}
        }
        let is_mounted = chosen.is_some() && self.orbit.is_none() && !is_moved;
        Ok(Viewpoint { camera, mount: is_mounted.then_some(self.index(scene)?), pivot })
    }

    fn adjusted(&self, original: Option<Projection>) -> Result<Projection> {
        let mut projection = match (self.projection, original) {
            (Some(ProjectionKind::Perspective), Some(same @ Projection::Perspective { .. }))
            | (Some(ProjectionKind::Orthographic), Some(same @ Projection::Orthographic { .. }))
            | (None, Some(same)) => same,
            (Some(ProjectionKind::Perspective) | None, _) => Orbit::PROJECTION,
            (Some(ProjectionKind::Orthographic), _) => {
                Projection::Orthographic { half_height: 1.0 }
            }
            (Some(ProjectionKind::Equirectangular), _) => Projection::Equirectangular,
        };
        if let Projection::Perspective { y_fov, lens_radius, .. } = &mut projection {
            *y_fov = self.fov.map_or(*y_fov, f32::to_radians);
            *lens_radius = self.lens_radius.unwrap_or(*lens_radius);
        } else if self.fov.or(self.lens_radius).or(self.focus_distance).is_some() {
            bail!("--fov, --lens-radius and --focus-distance need --projection perspective");
        }
        Ok(projection)
    }
}

/// `N` finite numbers with commas between them.
pub fn numbers<T: FromStr, const N: usize>(text: &str) -> Result<[T; N], String> {
    let number = |word: &str| {
        word.parse::<f32>().ok().filter(|value| value.abs() <= MAX_COORDINATE)?;
        word.parse().ok()
    };
    let values: Option<Vec<T>> = text.split(',').map(str::trim).map(number).collect();
    values
        .and_then(|values| values.try_into().ok())
        .ok_or_else(|| format!("expected {N} numbers with commas between"))
}
