//! The parts of the work that can be timed alone.

use serde::Serialize;
use strum::{Display, EnumString, VariantArray, VariantNames};

use crate::analysis::text::{amount, duration};
use crate::analysis::{Spread, Table};

/// A part of the way from a file to a picture.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, Serialize, VariantArray, VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
pub enum Phase {
    /// Reading the scene.
    Load,
    /// A BLAS for each mesh, with the median builder.
    Median,
    /// The same with the SAH builder.
    Sah,
    /// The same with the LBVH builder.
    Lbvh,
    /// The same with the SBVH builder.
    Sbvh,
    /// An apex point map for each mesh.
    ApexMaps,
    /// A world-space box for each instance, from those maps.
    Bounds,
    /// The TLAS over those boxes.
    Tlas,
    /// The camera rays of a frame.
    Camera,
    /// Its bounce rays, which are diffuse wherever the materials are.
    Diffuse,
    /// Its shadow rays.
    Shadow,
    /// The stages of a frame that turn hits into further rays.
    Shading,
    /// A whole frame, from the built scene to the film.
    Frame,
}

impl Phase {
    /// What its rate counts.
    pub fn unit(self) -> &'static str {
        match self {
            Self::Load | Self::Median | Self::Sah | Self::Lbvh | Self::Sbvh => "triangles",
            Self::ApexMaps => "vertices",
            Self::Bounds | Self::Tlas => "instances",
            Self::Camera | Self::Diffuse | Self::Shadow | Self::Shading => "rays",
            Self::Frame => "samples",
        }
    }
}

/// How fast a phase ran.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Rate {
    /// Which one.
    pub phase: Phase,
    /// What `items` counts.
    pub unit: &'static str,
    /// The size of one run. A phase with nothing to do is not run.
    pub items: u64,
    /// The time of one run.
    pub seconds: Spread,
    /// Items a second.
    pub per_second: Spread,
}

impl Rate {
    /// A row for each rate, under a title.
    pub fn table(title: &str, rates: &[Self]) -> Table {
        let title = crate::analysis::text::name(title);
        let mut table =
            Table::new([&title, "work", "time", "a second", "slowest", "fastest", "runs"]);
        for rate in rates {
            let cells = [
                format!("{} {:9}", amount(rate.items as f64), rate.unit),
                if rate.items == 0 { "-".into() } else { duration(rate.seconds.median) },
                rate.per_second.display(amount),
                amount(rate.per_second.range[0]),
                amount(rate.per_second.range[1]),
                rate.seconds.runs.to_string(),
            ];
            table.add(rate.phase, cells);
        }
        table
    }
}
