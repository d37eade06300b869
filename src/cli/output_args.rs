//! The files that a render writes.

use std::env;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, Result};
use apexray::output::{
    BitDepth, Denoiser, Exr, ExrCompression, ExrOptions, OutputFile, Png, PngOptions, WriteError,
    automatic_exposure,
};
use apexray::render::{Film, Pass};
use apexray::scene::{SceneSettings, ToneMap};
use clap::Args;
use clap::builder::{PathBufValueParser, TypedValueParser};

use super::frame_args::{numbered, tagged};
use super::parse::one_of;

/// Where the picture goes, and in what form.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Output")]
pub struct OutputArgs {
    /// A .png (tone-mapped) or .exr (linear) to write; may be repeated
    ///
    /// A frame's number replaces a run of # in the name, or else goes before the extension.
    #[arg(short, long = "output", value_name = "FILE", required = true)]
    #[arg(value_parser = PathBufValueParser::new().try_map(Target::new))]
    outputs: Vec<Target>,

    /// Remove noise with Intel Open Image Denoise; an EXR keeps the noisy picture too
    ///
    /// The library is looked for where the system keeps them, or at $APEXRAY_OIDN.
    #[arg(long)]
    denoise: bool,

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
    targets: Vec<Target>,
    passes: Vec<Pass>,
    exrs: Vec<OutputFile>,
    /// Each shows a pass, or else the picture itself.
    pngs: Vec<(OutputFile, Option<Pass>)>,
    exr: ExrOptions,
    pub png: PngOptions,
    denoiser: Option<Denoiser>,
}

impl OutputArgs {
    /// Tries out every path, so that a bad one is found before the render.
    pub fn prepare(
        &self,
        settings: &SceneSettings,
        passes: &[Pass],
        frame: Option<u32>,
    ) -> Result<Outputs> {
        let mut outputs = Outputs {
            targets: self.outputs.clone(),
            passes: passes.into(),
            exrs: Vec::new(),
            pngs: Vec::new(),
            exr: ExrOptions { compression: self.compression, half: self.half },
            png: PngOptions {
                exposure: self.exposure.map_or(settings.exposure, |Exposure(stops)| stops),
                tone_map: self.tone_map.or(settings.tone_map).unwrap_or_default(),
                depth: self.bit_depth,
                dither: !self.no_dither,
            },
            denoiser: self.denoise.then(load_denoiser).transpose()?,
        };
        outputs.open(frame)?;
        Ok(outputs)
    }
}

impl Outputs {
    /// Turns to the files of a frame, or of a single picture.
    pub fn open(&mut self, frame: Option<u32>) -> Result<(), WriteError> {
        (self.exrs, self.pngs) = Default::default();
        for target @ (Target::Exr(path) | Target::Png(path)) in &self.targets {
            let path = frame.map_or_else(|| path.clone(), |number| numbered(path, number));
            if let Target::Exr(_) = target {
                self.exrs.push(OutputFile::new(path)?);
                continue;
            }
            for &pass in &self.passes {
                self.pngs.push((OutputFile::new(tagged(&path, &pass.to_string()))?, Some(pass)));
            }
            self.pngs.push((OutputFile::new(path)?, None));
        }
        Ok(())
    }

    /// All that shapes the files besides the film.
    pub fn style(&self) -> String {
        let (png, exr) = (self.has_png().then_some(self.png), self.exr_path().map(|_| self.exr));
        format!("{:?}", (png, exr, &self.passes, self.denoiser.is_some()))
    }

    /// Whether every file has this note.
    pub fn are_written(&self, note: &str) -> bool {
        let exrs = self.exrs.iter().map(|file| Exr::read_note(file.path()));
        let pngs = self.pngs.iter().map(|(file, _)| Png::read_note(file.path()));
        exrs.chain(pngs).all(|found| found.as_deref() == Some(note))
    }

    /// The passes that the film needs besides those that the user asked for.
    pub fn guides(&self) -> &'static [Pass] {
        if self.denoiser.is_some() { &Denoiser::GUIDES } else { &[] }
    }

    /// The first EXR, which is the one that a render can be resumed from.
    pub fn exr_path(&self) -> Option<&Path> {
        self.exrs.first().map(OutputFile::path)
    }

    /// Whether any of the files is a PNG.
    pub fn has_png(&self) -> bool {
        !self.pngs.is_empty()
    }

    /// Writes every file that it can, noisy if denoising fails, and then reports the first failure.
    /// Each that is as it was asked for gets the `note`.
    pub fn write(&self, film: &Film, note: Option<&str>) -> Result<()> {
        self.write_edited(film, note, &|_| {}, &|png| png)
    }

    /// The same, with a last change to each EXR and to each PNG of the picture itself.
    pub fn write_edited(
        &self,
        film: &Film,
        note: Option<&str>,
        edit_exr: &dyn Fn(&mut Exr),
        edit_png: &dyn Fn(Png) -> Png,
    ) -> Result<()> {
        let attempt = self.denoiser.as_ref().map(|denoiser| denoiser.denoise(film));
        let denoised = attempt.as_ref().and_then(|attempt| attempt.as_ref().ok());
        let note = note.filter(|_| denoised.is_some() == self.denoiser.is_some());
        let exrs = self.exrs.iter().map(|file| {
            let mut exr = Exr::new(film, &self.exr);
            if let Some(denoised) = denoised {
                exr.set_denoised(denoised);
            }
            note.inspect(|note| exr.add_note(note));
            edit_exr(&mut exr);
            exr.write(file)
        });
        let pngs = self.pngs.iter().filter_map(|(file, pass)| {
            let png = match *pass {
                Some(pass) => Png::of_pass(film, pass, self.png.depth)?,
                None => edit_png(self.develop(denoised.unwrap_or(film))),
            };
            Some(note.into_iter().fold(png, Png::with_note).write(file))
        });
        let outcomes: Vec<_> = exrs.chain(pngs).collect();
        outcomes.into_iter().collect::<Result<(), WriteError>>()?;
        attempt.transpose().context("the picture was written with its noise")?;
        Ok(())
    }

    fn develop(&self, film: &Film) -> Png {
        let stops = self.png.exposure.unwrap_or_else(|| automatic_exposure(film));
        if self.png.exposure.is_none() && stops != 0.0 && io::stderr().is_terminal() {
            eprintln!("exposed automatically, as by --exposure {stops:.2}");
        }
        Png::new(film, &PngOptions { exposure: Some(stops), ..self.png })
    }
}

fn load_denoiser() -> Result<Denoiser> {
    let library = env::var_os("APEXRAY_OIDN").unwrap_or_else(|| Denoiser::LIBRARY.into());
    Denoiser::load(library).with_context(|| {
        format!(
            "--denoise needs Intel Open Image Denoise 2. Install it from openimagedenoise.org or \
             with `conda install -c conda-forge openimagedenoise`, and set APEXRAY_OIDN to the \
             path of {}",
            Denoiser::LIBRARY
        )
    })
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
