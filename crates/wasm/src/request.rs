//! A request: `Options` of `web/package/src/options.ts`, which describes each field.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::str::FromStr;

use ferrofx::spirv::{self, Slot};
use ferrofx::{CompileFlags, Dialect, MessageKind, Options};
use serde::Deserialize;

use crate::{Result, bad_options, refusal};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Target {
    #[default]
    Dxbc,
    Asm,
    Hlsl,
    Spirv,
    SpirvAsm,
    Wgsl,
    Webgl,
    Amdgpu,
    Ir,
    Preprocessed,
    /// These two are known only to be refused by name.
    Glsl,
    Msl,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Request {
    name: Option<String>,
    pub target: Target,
    pub profile: Option<String>,
    pub entry: Option<String>,
    pub partner: Option<Partner>,
    pub defines: Vec<(String, String)>,
    dialect: Option<String>,
    debug: bool,
    steppable: bool,
    deny_warnings: bool,
    no_warn: Vec<String>,
    row_major: bool,
    strict: bool,
    compatible: bool,
    ieee: bool,
    enable_16bit_types: bool,
    flags: u32,
    interface: Option<Interface>,
    pub gpu: Option<String>,
    pub reflect: bool,
    pub lines: bool,
}

/// The other shader of a vertex and pixel pair.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Partner {
    pub profile: String,
    pub entry: Option<String>,
    pub source: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Interface {
    bind: BTreeMap<String, (u32, u32)>,
    shift: BTreeMap<String, u32>,
    preset: Option<String>,
    first_binding: u32,
    push_constants: Option<String>,
    combined_samplers: bool,
    uav_formats: BTreeMap<String, String>,
    entry_name: Option<String>,
    flip_y: bool,
    remap_depth: bool,
    robust_device: bool,
    strip: bool,
}

impl Request {
    pub fn parse(json: &str) -> Result<Request> {
        // By way of a value, so that a message has no position in a text that the caller never saw.
        let request = serde_json::from_str(json).and_then(serde_json::from_value::<Request>);
        let request = request.map_err(|why| bad_options(format!("bad options: {why}")))?;
        request.validate()?;
        Ok(request)
    }

    fn validate(&self) -> Result<()> {
        use Target::*;
        let lacking = |text| Err(refusal(MessageKind::NotImplemented, text));
        let needs_vulkan = |it: &Interface| it.push_constants.is_some() || it.combined_samplers;
        match (self.target, &self.interface) {
            (Glsl, _) => lacking(
                "this package lacks the target `glsl`, which needs SPIRV-Cross; \
                 the `ferrofx` program has it, and `webgl` gives GLSL ES 3.00",
            ),
            (Msl, _) => lacking(
                "this package lacks the target `msl`, which needs SPIRV-Cross; \
                 the `ferrofx` program has it",
            ),
            (target, _) if target != Amdgpu && self.gpu.is_some() => {
                Err(bad_options("`gpu` is for the target `amdgpu`"))
            }
            (Wgsl, Some(interface)) if needs_vulkan(interface) => {
                Err(bad_options("only SPIR-V has `pushConstants` and `combinedSamplers`"))
            }
            (Spirv | SpirvAsm | Wgsl, _) | (_, None) => Ok(()),
            _ => Err(bad_options("`interface` is for SPIR-V and WGSL")),
        }
    }

    pub fn name(&self) -> &str {
        self.name.as_deref().unwrap_or("shader.hlsl")
    }

    pub fn options(&self) -> Result<Options> {
        let profile = self.profile.as_deref().ok_or_else(|| {
            bad_options("the input is not bytecode, and HLSL needs a profile, such as ps_5_0")
        })?;
        self.options_for(profile, self.entry.as_deref())
    }

    pub fn options_for(&self, profile: &str, entry: Option<&str>) -> Result<Options> {
        let dialect = |name: &str| {
            Dialect::parse(name)
                .ok_or_else(|| bad_options("the dialects are fxc, 2016, 2017, 2018, 2021 and 202x"))
        };
        let warning = |code: &String| {
            let number = code.trim_start_matches(['X', 'x']).parse();
            number.map_err(|_| bad_options("`noWarn` takes codes, such as X3571"))
        };
        let mut options = Options::new(profile)?.entry(entry.unwrap_or("main")).flags(self.flags());
        options.dialect = self.dialect.as_deref().map(dialect).transpose()?;
        options.silenced_warnings = self.no_warn.iter().map(warning).collect::<Result<_>>()?;
        options.advice = true;
        Ok(options)
    }

    pub fn flags(&self) -> CompileFlags {
        let named = [
            (self.debug, CompileFlags::DEBUG),
            (self.steppable, CompileFlags::SKIP_OPTIMIZATION),
            (self.deny_warnings, CompileFlags::WARNINGS_ARE_ERRORS),
            (self.row_major, CompileFlags::PACK_MATRIX_ROW_MAJOR),
            (self.strict, CompileFlags::ENABLE_STRICTNESS),
            (self.compatible, CompileFlags::ENABLE_BACKWARDS_COMPATIBILITY),
            (self.ieee, CompileFlags::IEEE_STRICTNESS),
            (self.enable_16bit_types, CompileFlags::ENABLE_16BIT_TYPES),
        ];
        let given: CompileFlags = named.into_iter().filter(|it| it.0).map(|it| it.1).collect();
        given | CompileFlags::from_bits_retain(self.flags)
    }

    pub fn spirv_options(&self) -> Result<spirv::Options> {
        let mut options = spirv::Options::default();
        let Some(interface) = &self.interface else { return Ok(options) };
        let layout = &mut options.layout;
        for (resource, &(set, binding)) in &interface.bind {
            layout.explicit.push((parse("bind", resource)?, Slot { set, binding }));
        }
        for (class, amount) in &interface.shift {
            layout.shifts.push(parse("shift", &format!("{class}={amount}"))?);
        }
        layout.preset = interface.preset.as_ref().map(|it| parse("preset", it)).transpose()?;
        let pushed = interface.push_constants.as_ref();
        layout.push_constants = pushed.map(|it| parse("pushConstants", it)).transpose()?;
        layout.combined_samplers = interface.combined_samplers;
        for (resource, format) in &interface.uav_formats {
            options.formats.push((parse("uavFormats", resource)?, parse("uavFormats", format)?));
        }
        options.first_binding = interface.first_binding;
        options.entry_point.clone_from(&interface.entry_name);
        (options.flip_y, options.remap_depth) = (interface.flip_y, interface.remap_depth);
        (options.robust_device, options.strip_debug) = (interface.robust_device, interface.strip);
        Ok(options)
    }
}

fn parse<T: FromStr<Err: Display>>(option: &str, text: &str) -> Result<T> {
    text.parse().map_err(|why| bad_options(format!("bad `{option}`: {why}")))
}
