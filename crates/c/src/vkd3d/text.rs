//! GLSL, MSL and WGSL.
//!
//! HLSL goes to these directly, and so keeps its members and names. It goes by way of bytecode only for a varying map,
//! which speaks of the bytecode's signatures, and for the state of Direct3D 9's samplers.

use std::borrow::Cow;
use std::ffi::c_char;
use std::str::FromStr;

use ferrofx::layout::{Layout, Resource, Table};
use ferrofx::spirv::{Options, Register, Selector};
use ferrofx::{Message, Profile, Shader, Stage};
use ferrofx_cross::{GlslVersion, MslOptions};

use super::abi::*;
use super::call::{self, Failure, Outcome};
use super::{bindings, lift, source, target};
use crate::{COMPILER, raw};

/// `ferrofx_shader_text_flag`.
const FLIP_Y: u32 = 1;
const REMAP_DEPTH: u32 = 2;
const ROBUST_DEVICE: u32 = 4;
const COMBINED_SAMPLERS: u32 = 8;
const FEEDS_HULL_SHADER: u32 = 16;
const ALL_FLAGS: u32 = 31;

/// A `TextTargetInfo` with its strings read, or the defaults.
#[derive(Default)]
struct Request<'a> {
    version: Option<Cow<'a, str>>,
    entry_name: Option<Cow<'a, str>>,
    partner: Option<Cow<'a, str>>,
    preset: Option<Cow<'a, str>>,
    shifts: Option<Cow<'a, str>>,
    uav_formats: Option<Cow<'a, str>>,
    flags: u32,
}

pub unsafe fn compile(info: &CompileInfo, messages: &mut Vec<Message>) -> Outcome<ShaderCode> {
    // SAFETY: `info`, with its chain, arrays and strings, is still as the caller gave it.
    let (request, shader, options) = unsafe {
        let request = info.find().map(|it| Request::read(it)).unwrap_or_default();
        let mut options = request.options(info.target_type)?;
        let shader = shader(info, &request, &mut options, messages)?;
        target::pipeline_state(info, &mut options)?;
        options.bindings = bindings::given_map(info, &shader);
        (request, shader, options)
    };
    if options.bindings.as_ref().is_some_and(|map| !map.push_constants.is_empty())
        && request.version.as_deref() != Some("vulkan")
    {
        return Err(Failure::argument("only Vulkan has push constants"));
    }
    let version = request.version.as_deref();
    let translation = match info.target_type {
        target_type::GLSL => {
            let version = version.map(parse::<GlslVersion>).transpose()?;
            ferrofx_cross::to_glsl(&shader, &options, version.unwrap_or_default())
        }
        target_type::MSL => {
            let mut msl = version.map(parse::<MslOptions>).transpose()?.unwrap_or_default();
            msl.feeds_hull_shader = request.flags & FEEDS_HULL_SHADER != 0;
            ferrofx_cross::to_msl(&shader, &options, msl)
        }
        _ => ferrofx_cross::to_wgsl(&shader, &options),
    }?;
    // SAFETY: `info` is still as the caller gave it, and a scan's structure in its chain is there for us to write.
    unsafe {
        if super::scan::is_asked(info) {
            // Its warnings have been given once already.
            let bytecode = source::bytecode(info, &mut Vec::new())?;
            super::scan::fill(info, &bytecode, &lift(info, &bytecode)?)?;
        }
        if let Some(scan) = info.find_mut::<ScanTextBindings>().as_mut() {
            (scan.bindings, scan.entry_name) = exported(&translation.layout);
        }
    }
    Ok(ShaderCode::copied(translation.text.as_bytes()))
}

fn parse<T: FromStr<Err: std::fmt::Display>>(text: &str) -> Outcome<T> {
    text.parse().map_err(|why| Failure::argument(format!("`{}`: {why}", text.escape_debug())))
}

impl Request<'_> {
    unsafe fn read(info: &TextTargetInfo) -> Self {
        let strings = [
            info.version,
            info.entry_name,
            info.partner_entry_point,
            info.preset,
            info.shifts,
            info.uav_formats,
        ];
        // SAFETY: each is null or the caller's NUL-terminated string.
        let [version, entry_name, partner, preset, shifts, uav_formats] =
            strings.map(|it| unsafe { raw::text(it) });
        Request { version, entry_name, partner, preset, shifts, uav_formats, flags: info.flags }
    }

    fn options(&self, target: u32) -> Outcome<Options> {
        let (is_glsl, is_msl) = (target == target_type::GLSL, target == target_type::MSL);
        let has = |flag| self.flags & flag != 0;
        let unobeyed = [
            ("an unknown flag", has(!ALL_FLAGS)),
            ("version", self.version.is_some() && !is_glsl && !is_msl),
            ("entry_name", self.entry_name.is_some() && is_glsl),
            ("COMBINED_SAMPLERS", has(COMBINED_SAMPLERS) && !is_glsl && !is_msl),
            ("FEEDS_HULL_SHADER", has(FEEDS_HULL_SHADER) && !is_msl),
        ];
        if let Some((what, _)) = unobeyed.iter().find(|it| it.1) {
            return Err(Failure::argument(format!("this target cannot obey {what}")));
        }
        let mut options = Options::default();
        options.entry_point = self.entry_name.as_deref().map(String::from);
        (options.flip_y, options.remap_depth) = (has(FLIP_Y), has(REMAP_DEPTH));
        (options.robust_device, options.layout.combined_samplers) =
            (has(ROBUST_DEVICE), has(COMBINED_SAMPLERS));
        options.layout.preset = self.preset.as_deref().map(parse).transpose()?;
        options.layout.shifts = words(&self.shifts).map(parse).collect::<Outcome<_>>()?;
        for word in words(&self.uav_formats) {
            let (uav, format) = word
                .split_once('=')
                .ok_or_else(|| Failure::argument("write a format as in u0=rgba8"))?;
            options.formats.push((parse::<Selector>(uav)?, parse(format)?));
        }
        Ok(options)
    }
}

fn words<'a>(list: &'a Option<Cow<'_, str>>) -> impl Iterator<Item = &'a str> {
    list.as_deref().unwrap_or_default().split_ascii_whitespace()
}

/// Also gives `options` the inputs of the next stage, if the chain has them.
unsafe fn shader(
    info: &CompileInfo,
    request: &Request,
    options: &mut Options,
    messages: &mut Vec<Message>,
) -> Outcome<Shader> {
    // SAFETY: `info`, with its chain, arrays and strings, is still as the caller gave it.
    unsafe {
        let map = info.find::<LinkMapInfo>();
        let has_sampler_state =
            source::bytecode_options(info)? != ferrofx::BytecodeOptions::default();
        if info.source_type != source_type::HLSL || map.is_some() || has_sampler_state {
            if request.partner.is_some() {
                return Err(Failure::argument(
                    "partner_entry_point needs HLSL, and no varying map or sampler state",
                ));
            }
            let bytecode = source::bytecode(info, messages)?;
            let shader = lift(info, &bytecode)?;
            options.next_stage =
                map.map(|map| target::next_stage(info, map, &bytecode, &shader)).transpose()?;
            options.locations_by_register = map.is_some();
            return Ok(shader);
        }
        let mut hlsl = source::hlsl_options(info)?;
        let mut own = source::run(info, messages, |source| COMPILER.shader(source, &hlsl))?;
        let Some(entry) = &request.partner else { return Ok(own) };
        let is_vertex = hlsl.profile.stage == Stage::Vertex;
        let name =
            format!("{}{}", if is_vertex { "ps" } else { "vs" }, &hlsl.profile.to_string()[2..]);
        hlsl.profile = Profile::parse(&name)
            .ok_or_else(|| Failure::argument(format!("the partner has no profile {name}")))?;
        hlsl.entry = entry.as_ref().into();
        let mut other =
            source::run(info, &mut Vec::new(), |source| COMPILER.shader(source, &hlsl))?;
        if is_vertex {
            ferrofx::link(&mut own, &mut other)
        } else {
            ferrofx::link(&mut other, &mut own)
        }?;
        Ok(own)
    }
}

/// The bindings and the entry point's name. All strings follow the array in its block, so one `free` takes them all.
fn exported(layout: &Layout) -> (Array<TextBinding>, *const c_char) {
    let names = |it: &Resource| {
        [
            it.name.clone(),
            it.target_name.clone(),
            it.sampler.as_ref().map(|it| it.name.clone()).unwrap_or_default(),
        ]
    };
    let all = Vec::from_iter(
        layout.resources.iter().flat_map(names).chain([layout.entry_points[0].name.clone()]),
    );
    let bindings = Vec::from_iter(layout.resources.iter().map(binding));
    let first = call::copy(&bindings, all.iter().map(|name| name.len() + 1).sum());
    // SAFETY: the block has the bindings, and then zeroed room for each name and its NUL.
    unsafe {
        let mut next = first.add(bindings.len()).cast::<u8>();
        let strings = Vec::from_iter(all.iter().map(|name| {
            let start = next;
            start.copy_from_nonoverlapping(name.as_ptr(), name.len());
            next = start.add(name.len() + 1);
            start.cast_const().cast::<c_char>()
        }));
        for (at, &names) in strings.as_chunks().0.iter().enumerate() {
            (*first.add(at)).names = names;
        }
        (Array { first, count: bindings.len() as u32 }, strings[all.len() - 1])
    }
}

fn binding(resource: &Resource) -> TextBinding {
    let (table, set) = match resource.binding.table {
        Table::Set(set) => (0, set),
        Table::UniformBlock => (1, 0),
        Table::StorageBlock => (2, 0),
        Table::TextureUnit => (3, 0),
        Table::ImageUnit => (4, 0),
        Table::Buffer => (5, 0),
        Table::Texture => (6, 0),
        _ => (7, 0),
    };
    let Register { space, index, .. } = resource.register;
    TextBinding {
        names: [std::ptr::null(); 3],
        register: [space, index],
        table,
        set,
        index: resource.binding.index,
        count: resource.count.unwrap_or(u32::MAX),
    }
}
