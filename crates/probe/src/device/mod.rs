//! What a graphics API must do to run probes, and the descriptions that all of them share.

mod draw;
mod resource;

pub use draw::{Bindings, Draw, DrawCall, RasterState, VertexInput, length};
pub use resource::{Extent, Rect, Resource, ResourceDesc, SamplerDesc, Usage};

use ferrofx::spirv::{Attribute, Descriptor, Features, Options, Tessellator};
use ferrofx::{Shader, Stage, Version};

use crate::Route;

/// A graphics API, with the language that it reads. Every call waits for the device. Coordinates are Direct3D's:
/// the first row of an image is the top of the viewport, and depth runs from 0 to 1.
pub trait Device: Sized {
    /// A buffer or an image.
    type Storage;
    /// A shader in the device's language.
    type Code;

    fn info(&self) -> &Info;

    fn translate(
        &self,
        shader: &Shader,
        options: &Options,
    ) -> std::result::Result<Program<Self::Code>, ferrofx::Error>;

    /// The extension and the content of a file that holds the code.
    fn file(code: &Self::Code) -> (&'static str, Vec<u8>);

    /// Has something that we did not write check the code.
    fn validate(&self, program: &Program<Self::Code>) -> crate::Result;

    fn create(&self, desc: &ResourceDesc) -> Result<Self::Storage>;

    /// Sets every texel of an image. A depth image takes the first number.
    fn clear(&self, resource: &Resource<Self::Storage>, value: [f32; 4]) -> Result;

    /// Copies the first level and layer of an image to another of its size.
    fn copy(&self, from: &Resource<Self::Storage>, to: &Resource<Self::Storage>) -> Result;

    /// The texels of a rectangle, row by row. A buffer is one row; samples are averaged.
    fn read(&self, resource: &Resource<Self::Storage>, rect: Rect, layer: u32) -> Result<Vec<u32>>;

    fn draw(&self, draw: &Draw<Self>, bindings: &Bindings<Self::Storage>) -> Result;

    fn dispatch(
        &self,
        program: &Program<Self::Code>,
        bindings: &Bindings<Self::Storage>,
        groups: [u32; 3],
    ) -> Result;

    /// Frees the pipelines that were kept for reuse.
    fn forget_pipelines(&self);
}

pub struct Info {
    pub name: String,
    /// The routes that end on this device.
    pub routes: &'static [Route],
    pub driver: Driver,
    /// What to tell the translator that the device lacks.
    pub missing: Features,
    /// What the device has, by the names that `[require]` uses.
    pub features: Vec<&'static str>,
}

/// The words that are true of a driver, each with its version.
#[derive(Clone, Debug, Default)]
pub struct Driver(pub Vec<(&'static str, Version)>);

impl Driver {
    pub fn is(&self, word: &str) -> bool {
        self.0.iter().any(|it| it.0 == word)
    }
}

/// A translated shader, with what the runner needs to link and feed it.
pub struct Program<Code> {
    pub stage: Stage,
    pub code: Code,
    pub descriptors: Vec<Descriptor>,
    pub inputs: Vec<Attribute>,
    /// A hull shader's settings.
    pub tessellator: Option<Tessellator>,
}

#[derive(Clone, Debug)]
pub enum Error {
    Failed(String),
    /// The API or its language has no way to do this.
    Unsupported(String),
}

pub type Result<T = ()> = std::result::Result<T, Error>;

impl From<String> for Error {
    fn from(message: String) -> Error {
        Error::Failed(message)
    }
}

impl From<&str> for Error {
    fn from(message: &str) -> Error {
        Error::Failed(message.to_owned())
    }
}
