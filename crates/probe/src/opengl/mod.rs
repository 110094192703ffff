//! Runs GLSL on OpenGL or OpenGL ES, without a display.
//!
//! It uses only calls that both have. Everything is bound where the translation says that it is, and by name in the
//! versions of GLSL that cannot state a binding. A [`Context`] is current on its thread for as long as it lives, and is
//! not `Send`; each object keeps its context alive. That is what makes the calls here sound.
#![allow(unsafe_code, reason = "OpenGL is a C interface")]

mod bind;
mod context;
mod draw;
mod resource;

pub use context::{Api, Context, Owned};
pub use glow;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use ferrofx::Shader;
use ferrofx::spirv::{Features, Options};
use ferrofx_cross::{GlslVersion, Translation};
use glow::HasContext;

use self::resource::Storage;
use crate::Route;
use crate::device::{Device, Draw, Driver, Info, Program, Rect, ResourceDesc, Result};

type Resource = crate::device::Resource<Storage>;
type Bindings = crate::device::Bindings<Storage>;

pub struct OpenGl {
    /// By the text of their stages.
    programs: RefCell<HashMap<Vec<String>, Owned<glow::Program>>>,
    context: Rc<Context>,
    version: GlslVersion,
    info: Info,
}

impl OpenGl {
    /// The routes that share a version of GLSL, and so a device.
    pub const ROUTES: [(&[Route], Api, &str); 4] = [
        (&[Route::Gl, Route::GlBytecode], Api::Desktop, "450"),
        (&[Route::Gl330], Api::Desktop, "330"),
        (&[Route::Gles], Api::Es, "320es"),
        (&[Route::Gles300], Api::Es, "300es"),
    ];

    pub fn open(routes: &'static [Route], api: Api, version: &str) -> crate::Result<OpenGl> {
        let context = Context::new(api)?;
        // SAFETY: the context is current.
        let name = unsafe { context.get_parameter_string(glow::RENDERER) };
        // The translator refuses what a version lacks, which says more than skipping would.
        let features = vec![
            "clip-planes",
            "float64",
            "fog",
            "geometry-shader",
            "point-size",
            "rt-vp-array-index",
            "tessellation-shader",
        ];
        let info =
            Info { name, routes, driver: Driver::default(), missing: Features::empty(), features };
        Ok(OpenGl { programs: Default::default(), context, version: version.parse()?, info })
    }

    /// Links the stages, unless that has been done, and makes them current.
    fn use_stages(&self, stages: &[Program<Translation>]) -> Result<glow::Program> {
        let key = Vec::from_iter(stages.iter().map(|it| it.code.text.clone()));
        let mut programs = self.programs.borrow_mut();
        let program = match programs.get(&key) {
            Some(program) => program.handle,
            None => {
                let texts = Vec::from_iter(stages.iter().map(|it| (it.stage, &*it.code.text)));
                programs.entry(key).or_insert(self.context.link(&texts)?).handle
            }
        };
        // SAFETY: the context is current, and `programs` keeps the program alive.
        unsafe { self.context.use_program(Some(program)) };
        Ok(program)
    }
}

impl Device for OpenGl {
    type Storage = Storage;
    type Code = Translation;

    fn info(&self) -> &Info {
        &self.info
    }

    fn translate(
        &self,
        shader: &Shader,
        options: &Options,
    ) -> std::result::Result<Program<Translation>, ferrofx::Error> {
        let code = ferrofx_cross::to_glsl(shader, options, self.version)?;
        Ok(Program {
            stage: shader.profile().stage,
            descriptors: code.module.descriptors.clone(),
            inputs: code.module.inputs.clone(),
            tessellator: code.module.tessellator,
            code,
        })
    }

    fn file(code: &Translation) -> (&'static str, Vec<u8>) {
        ("glsl", code.text.clone().into())
    }

    fn validate(&self, program: &Program<Translation>) -> crate::Result {
        self.context.compile(program.stage, &program.code.text).map(drop)
    }

    fn create(&self, desc: &ResourceDesc) -> Result<Storage> {
        Storage::new(&self.context, desc)
    }

    fn clear(&self, resource: &Resource, value: [f32; 4]) -> Result {
        resource.clear(&self.context, value)
    }

    fn copy(&self, from: &Resource, to: &Resource) -> Result {
        from.copy_texels(&self.context, to)
    }

    fn read(&self, resource: &Resource, rect: Rect, layer: u32) -> Result<Vec<u32>> {
        resource.read_texels(&self.context, rect, layer)
    }

    fn draw(&self, draw: &Draw<OpenGl>, bindings: &Bindings) -> Result {
        let program = self.use_stages(draw.stages)?;
        let _bound = bind::all(&self.context, program, draw.stages, bindings)?;
        draw::run(&self.context, draw)
    }

    fn dispatch(
        &self,
        shader: &Program<Translation>,
        bindings: &Bindings,
        [x, y, z]: [u32; 3],
    ) -> Result {
        let stages = std::slice::from_ref(shader);
        let _bound = bind::all(&self.context, self.use_stages(stages)?, stages, bindings)?;
        // SAFETY: the context is current, and all that the program uses is bound.
        unsafe {
            self.context.dispatch_compute(x, y, z);
            self.context.memory_barrier(glow::ALL_BARRIER_BITS);
        }
        Ok(self.context.check("a dispatch")?)
    }

    fn forget_pipelines(&self) {
        self.programs.borrow_mut().clear();
    }
}
