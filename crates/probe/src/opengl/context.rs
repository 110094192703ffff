//! A context without a window, through EGL, and compiling and linking in it.

use std::ffi::c_void;
use std::ops::Deref;
use std::rc::Rc;
use std::sync::LazyLock;

use ferrofx::Stage;
use glow::HasContext;
use khronos_egl as egl;

use crate::Result;

/// `EGL_PLATFORM_SURFACELESS_MESA`.
const SURFACELESS: egl::Enum = 0x31dd;

/// Never unloaded, since a driver's threads and exit handlers outlive its contexts.
static EGL: LazyLock<Result<egl::DynamicInstance<egl::EGL1_5>>> = LazyLock::new(|| {
    // SAFETY: this is the system's EGL, and it stays loaded.
    unsafe { egl::DynamicInstance::<egl::EGL1_5>::load_required() }
        .map_err(|error| format!("no EGL: {error}"))
});

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    /// The core profile of OpenGL 4.5.
    Desktop,
    /// OpenGL ES 3.2.
    Es,
}

/// It is current on the thread that made it, which may have only one at a time. It dereferences to the calls.
pub struct Context {
    gl: glow::Context,
    pub api: Api,
    egl: &'static egl::DynamicInstance<egl::EGL1_5>,
    display: egl::Display,
    raw: egl::Context,
}

/// An OpenGL object that is deleted when it is dropped.
pub struct Owned<T: Copy> {
    pub handle: T,
    context: Rc<Context>,
    delete: unsafe fn(&glow::Context, T),
}

impl Context {
    pub fn new(api: Api) -> Result<Rc<Context>> {
        let egl = EGL.as_ref().map_err(String::clone)?;
        if egl.get_current_context().is_some() {
            return Err("this thread has an OpenGL context already".into());
        }
        let absent = |error| format!("no OpenGL driver: {error}");
        // SAFETY: the surfaceless platform takes no native display.
        let display = unsafe {
            egl.get_platform_display(SURFACELESS, egl::DEFAULT_DISPLAY, &[egl::ATTRIB_NONE])
        };
        let display = display.map_err(absent)?;
        egl.initialize(display).map_err(absent)?;
        let (name, renderable, [major, minor]) = match api {
            Api::Desktop => (egl::OPENGL_API, egl::OPENGL_BIT, [4, 5]),
            Api::Es => (egl::OPENGL_ES_API, egl::OPENGL_ES3_BIT, [3, 2]),
        };
        egl.bind_api(name).map_err(absent)?;
        let wanted =
            [egl::SURFACE_TYPE, egl::PBUFFER_BIT, egl::RENDERABLE_TYPE, renderable, egl::NONE];
        let config = egl.choose_first_config(display, &wanted).map_err(absent)?;
        let config = config.ok_or("no OpenGL driver: EGL has no configuration")?;
        let version =
            [egl::CONTEXT_MAJOR_VERSION, major, egl::CONTEXT_MINOR_VERSION, minor, egl::NONE];
        let raw = egl.create_context(display, config, None, &version).map_err(absent)?;
        egl.make_current(display, None, None, Some(raw)).map_err(absent)?;
        let address = |name: &str| {
            egl.get_proc_address(name).map_or(std::ptr::null(), |it| it as *const c_void)
        };
        // SAFETY: the context is current, and the addresses are those of its calls.
        let gl = unsafe { glow::Context::from_loader_function(address) };
        Ok(Rc::new(Context { gl, api, egl, display, raw }))
    }

    /// The address of a call that `glow` lacks.
    pub(super) fn address(&self, name: &str) -> Result<extern "system" fn()> {
        self.egl.get_proc_address(name).ok_or_else(|| format!("the driver lacks {name}"))
    }

    /// Makes such a call, of those that take two numbers.
    pub(super) fn set_pair(&self, name: &'static str, first: u32, second: u32) -> Result {
        type Call = unsafe extern "system" fn(u32, u32);
        // SAFETY: the context is current, and the callers name only calls of that type.
        unsafe {
            std::mem::transmute::<extern "system" fn(), Call>(self.address(name)?)(first, second)
        };
        Ok(())
    }

    /// Takes what a `create_` call gave, with the call that deletes it.
    pub fn own<T: Copy>(
        self: &Rc<Self>,
        created: Result<T>,
        delete: unsafe fn(&glow::Context, T),
    ) -> Result<Owned<T>> {
        Ok(Owned { handle: created?, context: self.clone(), delete })
    }

    /// Fails if any call since the last check did.
    pub fn check(&self, what: &str) -> Result {
        // SAFETY: the context is current.
        match unsafe { self.get_error() } {
            glow::NO_ERROR => Ok(()),
            error => Err(format!("OpenGL error {error:#x} in {what}")),
        }
    }

    /// Fails with the driver's log.
    pub fn compile(self: &Rc<Self>, stage: Stage, text: &str) -> Result<Owned<glow::Shader>> {
        let kind = match stage {
            Stage::Vertex => glow::VERTEX_SHADER,
            Stage::Hull => glow::TESS_CONTROL_SHADER,
            Stage::Domain => glow::TESS_EVALUATION_SHADER,
            Stage::Geometry => glow::GEOMETRY_SHADER,
            Stage::Pixel => glow::FRAGMENT_SHADER,
            Stage::Compute => glow::COMPUTE_SHADER,
            other => return Err(format!("OpenGL has no {other:?} stage")),
        };
        // SAFETY: the context is current, and the shader is its own.
        unsafe {
            let shader = self.own(self.create_shader(kind), glow::Context::delete_shader)?;
            self.shader_source(shader.handle, text);
            self.compile_shader(shader.handle);
            match self.get_shader_compile_status(shader.handle) {
                true => Ok(shader),
                false => {
                    Err(format!("not compiled: {}", self.get_shader_info_log(shader.handle).trim()))
                }
            }
        }
    }

    /// Compiles and links the stages of a pipeline. A lone stage is linked as a separable program.
    pub fn link(self: &Rc<Self>, stages: &[(Stage, &str)]) -> Result<Owned<glow::Program>> {
        type ProgramParameter = unsafe extern "system" fn(u32, u32, i32);
        // SAFETY: the context is current, the objects are its own, and that is the type of `glProgramParameteri`.
        unsafe {
            let program = self.own(self.create_program(), glow::Context::delete_program)?;
            if stages.len() == 1 {
                let set: ProgramParameter =
                    std::mem::transmute(self.address("glProgramParameteri")?);
                set(program.handle.0.get(), glow::PROGRAM_SEPARABLE, 1);
            }
            for &(stage, text) in stages {
                let shader = self.compile(stage, text)?;
                self.attach_shader(program.handle, shader.handle);
            }
            self.link_program(program.handle);
            match self.get_program_link_status(program.handle) {
                true => Ok(program),
                false => {
                    Err(format!("not linked: {}", self.get_program_info_log(program.handle).trim()))
                }
            }
        }
    }
}

impl Deref for Context {
    type Target = glow::Context;

    fn deref(&self) -> &glow::Context {
        &self.gl
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // The display stays, as other threads share it.
        _ = self.egl.make_current(self.display, None, None, None);
        _ = self.egl.destroy_context(self.display, self.raw);
    }
}

impl<T: Copy> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: `own` paired the handle with its context, which is current while it lives.
        unsafe { (self.delete)(&self.context, self.handle) }
    }
}
