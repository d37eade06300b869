//! The files that a render writes.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::Result;
use apexray::output::{
    BitDepth, Exr, ExrCompression, ExrOptions, OutputFile, Png, PngOptions, WriteError,
    automatic_exposure,
};
use apexray::render::{Film, Pass};
use apexray::scene::{SceneSettings, ToneMap};
use clap::Args;
use clap::builder::{PathBufValueParser, PossibleValuesParser, TypedValueParser};
use strum::VariantNames;

/// Where the picture goes, and in what form.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Output")]
pub struct OutputArgs {
    /// A .png (tone-mapped) or .exr (linear) to write; may be repeated
    #[arg(short, long = "output", value_name = "FILE", required = true)]
    #[arg(value_parser = PathBufValueParser::new().try_map(Target::new))]
    outputs: Vec<Target>,

    /// Stops by which to brighten a PNG, or "auto" [default: the scene's, or auto]
    #[arg(long, value_name = "STOPS", allow_negative_numbers = true)]
    exposure: Option<Exposure>,

    /// How a PNG fits radiance into its range [default: the scene's, or neutral]
    #[arg(long, value_name = "MAP", value_parser = one_of::<ToneMap>())]
    tone_map: Option<ToneMap>,

    /// Bits for each value of a PNG
    #[arg(long, value_name = "BITS", default_value_t, value_parser = one_of::<BitDepth>())]
    bit_depth: BitDepth,

    /// Round the values of an 8-bit PNG instead of dithering them
    #[arg(long)]
    no_dither: bool,

    /// Store an EXR's colour, albedo and normals in 16 bits instead of 32
    #[arg(long)]
    half: bool,

    /// How an EXR is packed; all are lossless
    #[arg(long, value_name = "METHOD", default_value_t, value_parser = one_of::<ExrCompression>())]
    compression: ExrCompression,
}

/// Files that are known to be writable, and how to fill them.
pub struct Outputs {
    exrs: Vec<OutputFile>,
    /// Each shows a pass, or else the picture itself.
    pngs: Vec<(OutputFile, Option<Pass>)>,
    exr: ExrOptions,
    png: PngOptions,
}

impl OutputArgs {
    /// Tries out every path, so that a bad one is found before the render.
    pub fn prepare(&self, settings: &SceneSettings, passes: &[Pass]) -> Result<Outputs> {
        let (mut exrs, mut pngs) = (Vec::new(), Vec::new());
        for target in &self.outputs {
            match target {
                Target::Exr(path) => exrs.push(OutputFile::new(path)?),
                Target::Png(path) => {
                    pngs.push((OutputFile::new(path)?, None));
                    for &pass in passes {
                        pngs.push((OutputFile::new(pass_path(path, pass))?, Some(pass)));
                    }
                }
            }
        }
        let png = PngOptions {
            exposure: self.exposure.map_or(settings.exposure, |Exposure(stops)| stops),
            tone_map: self.tone_map.or(settings.tone_map).unwrap_or_default(),
            depth: self.bit_depth,
            dither: !self.no_dither,
        };
        let exr = ExrOptions { compression: self.compression, half: self.half };
        Ok(Outputs { exrs, pngs, exr, png })
    }
}

impl Outputs {
    /// Writes every file that it can, and then reports the first that failed.
    pub fn write(&self, film: &Film) -> Result<()> {
        let exrs = self.exrs.iter().map(|file| Exr::new(film, &self.exr).write(file));
        let pngs = self.pngs.iter().map(|(file, pass)| self.write_png(film, *pass, file));
        Ok(exrs.chain(pngs).fold(Ok(()), Result::and)?)
    }

    fn write_png(
        &self,
        film: &Film,
        pass: Option<Pass>,
        file: &OutputFile,
    ) -> Result<(), WriteError> {
        if let Some(pass) = pass {
            return Png::of_pass(film, pass, self.png.depth).map_or(Ok(()), |png| png.write(file));
        }
        let stops = self.png.exposure.unwrap_or_else(|| automatic_exposure(film));
        if self.png.exposure.is_none() && stops != 0.0 && io::stderr().is_terminal() {
            eprintln!("exposed automatically, as by --exposure {stops:.2}");
        }
        Png::new(film, &PngOptions { exposure: Some(stops), ..self.png }).write(file)
    }
}

/// A path whose extension names a format.
#[derive(Clone, Debug)]
enum Target {
    Png(PathBuf),
    Exr(PathBuf),
}

impl Target {
    fn new(path: PathBuf) -> Result<Self, &'static str> {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("png") => Ok(Self::Png(path)),
            Some("exr") => Ok(Self::Exr(path)),
            _ => Err("the name must end in .png or .exr"),
        }
    }
}

/// Stops, or none for automatic exposure.
#[derive(Clone, Copy, Debug)]
struct Exposure(Option<f32>);

impl FromStr for Exposure {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.parse::<f32>() {
            Ok(stops) if stops.abs() <= 100.0 => Ok(Self(Some(stops))),
            _ if text == "auto" => Ok(Self(None)),
            _ => Err("expected \"auto\" or a number from -100 to 100"),
        }
    }
}

/// `out.png` becomes `out.depth.png`.
fn pass_path(picture: &Path, pass: Pass) -> PathBuf {
    let mut extension = OsString::from(format!("{pass}."));
    extension.extend(picture.extension());
    picture.with_extension(extension)
}

fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantNames + FromStr<Err = strum::ParseError> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS).try_map(|name| name.parse::<T>())
}
