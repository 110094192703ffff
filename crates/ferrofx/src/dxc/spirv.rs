//! DXC's arguments for SPIR-V: `-fvk-*` and `-fspv-*`.

use ferrofx_base::CompileFlags;
use ferrofx_ir::block_layout::BlockRules;
use ferrofx_spirv::dxc::{self, DxcOptions, Shift, TargetEnvironment};

use crate::spirv::{Module, Register, RegisterClass, Slot};
use crate::{Error, Message, Options, Severity, Shader};

type Rest<'r, 'a> = &'r mut dyn Iterator<Item = &'a str>;
type Switch = fn(&mut DxcOptions);

const SWITCHES: &[(&str, Switch)] = &[
    ("fvk-auto-shift-bindings", |it| it.shifts_automatic_bindings = true),
    ("fvk-invert-y", |it| it.inverts_y = true),
    ("fvk-use-dx-position-w", |it| it.inverts_position_w = true),
    ("fvk-support-nonzero-base-instance", |it| it.subtracts_base_instance = true),
    ("fvk-support-nonzero-base-vertex", |it| it.subtracts_base_vertex = true),
    ("fvk-stage-io-order=alpha", |it| it.sorts_by_semantic = true),
    ("fvk-stage-io-order=decl", |it| it.sorts_by_semantic = false),
    ("fspv-enable-maximal-reconvergence", |it| it.reconverges_maximally = true),
    ("fspv-flatten-resource-arrays", |it| it.lowering.flattens_arrays = true),
    ("fspv-preserve-bindings", |it| it.preserves_bindings = true),
    ("fspv-preserve-interface", |it| it.preserves_interface = true),
    ("fspv-reflect", |it| it.reflects = true),
    ("fspv-use-legacy-buffer-matrix-order", |it| it.lowering.has_raw_rows = true),
    ("fspv-use-unknown-image-format", |it| it.has_unknown_formats = true),
    // Every module is so already: it loads only what it reads, has no calls, and has its heaps in descriptor sets.
    ("fspv-reduce-load-size", |_| {}),
    ("fspv-fix-func-call-arguments", |_| {}),
    ("fspv-use-emulated-heap", |_| {}),
];

const LAYOUTS: [(&str, BlockRules); 3] = [
    ("fvk-use-gl-layout", BlockRules::OpenGl),
    ("fvk-use-dx-layout", BlockRules::Direct3d),
    ("fvk-use-scalar-layout", BlockRules::Scalar),
];

const DEBUG_LEVELS: [&str; 8] =
    ["file", "source", "line", "tool", "rich", "rich-with-source", "vulkan", "vulkan-with-source"];

const NOT_IMPLEMENTED: [&str; 4] =
    ["fspv-use-vulkan-memory-model", "fspv-use-descriptor-heap", "fspv-print-all", "Oconfig"];

/// The arguments of DXC that say how SPIR-V is written. The default is what `-spirv` alone gives.
#[derive(Clone, Debug, Default)]
pub struct SpirvArguments {
    options: DxcOptions,
    entry_point: Option<String>,
    has_lines: bool,
}

impl SpirvArguments {
    /// Takes one argument, and from `rest` the values that follow it. It gives `false` for an argument of another kind.
    pub fn take(&mut self, argument: &str, rest: Rest<'_, '_>) -> Result<bool, String> {
        let Some(flag) = argument.strip_prefix(['-', '/']) else { return Ok(false) };
        let is_own = ["fvk-", "fspv-", "Oconfig="].iter().any(|it| flag.starts_with(it));
        if !is_own && flag != "vkbr" {
            return Ok(false);
        }
        self.apply(flag, rest).map(|()| true).map_err(|why| format!("{argument}: {why}"))
    }

    /// The set of resources that name none, from `-auto-binding-space`.
    pub fn set_default_space(&mut self, space: u32) {
        self.options.lowering.default_space = space;
    }

    /// The macros that tell a source its version of SPIR-V.
    pub fn defines(&self) -> Vec<(String, String)> {
        let minor = self.options.environment.minor_version();
        let versions = [("__SPIRV_MAJOR_VERSION__", 1), ("__SPIRV_MINOR_VERSION__", minor)];
        versions.map(|(name, number)| (name.to_owned(), number.to_string())).into()
    }

    /// Prepares the options of the compile whose shader goes to [`to_spirv`](Self::to_spirv).
    pub fn configure(&self, options: &mut Options) {
        options.dxc_spirv = Some(self.options.lowering);
        if self.options.describes_variables {
            options.flags |= CompileFlags::DEBUG;
        }
    }

    /// Writes the module. `entry` is the name of the entry point in the source.
    pub fn to_spirv(&self, shader: &Shader, entry: &str) -> Result<Module, Error> {
        if !self.options.registers.is_empty() && !self.options.shifts.is_empty() {
            let text = "-fvk-bind-register cannot be used with a -fvk-*-shift";
            return Err(Message::new(Severity::Error, text).into());
        }
        // `-Zi` asks for all kinds of debug information, unless some are named.
        let has_all = !self.has_lines && shader.ir.flags.contains(CompileFlags::DEBUG);
        let with_sources =
            has_all.then(|| DxcOptions { embeds_sources: true, ..self.options.clone() });
        let sources = (self.has_lines || has_all).then_some(&shader.reporter.sources);
        dxc::emit(
            &shader.ir,
            sources,
            with_sources.as_ref().unwrap_or(&self.options),
            self.entry_point.as_deref().unwrap_or(entry),
        )
        .map_err(|error| shader.reporter.message(&error).into())
    }

    fn apply(&mut self, flag: &str, rest: Rest<'_, '_>) -> Result<(), String> {
        let options = &mut self.options;
        if let Some((_, set)) = SWITCHES.iter().find(|it| it.0 == flag) {
            set(options);
            return Ok(());
        } else if let Some(&(_, rules)) = LAYOUTS.iter().find(|it| it.0 == flag) {
            let before = std::mem::replace(&mut options.lowering.rules, rules);
            let is_first = before == BlockRules::Relaxed || before == rules;
            return if is_first { Ok(()) } else { Err("another layout has been chosen".into()) };
        }
        match flag.split_once('=').unwrap_or((flag, "")) {
            ("fvk-b-shift" | "fvk-t-shift" | "fvk-s-shift" | "fvk-u-shift", "") => {
                let (class, amount) = (class(&flag["fvk-".len()..])?, number(rest)?);
                let space = value(rest)?;
                let space =
                    (!space.eq_ignore_ascii_case("all")).then(|| parse(space)).transpose()?;
                options.shifts.push(Shift { class, space, amount });
            }
            ("fvk-bind-register" | "vkbr", "") => {
                let name = value(rest)?;
                let register = Register {
                    class: class(name)?,
                    index: parse(&name[1..])?,
                    space: number(rest)?,
                };
                options.registers.push((register, slot(rest)?));
            }
            ("fvk-bind-globals", "") => options.globals = Some(slot(rest)?),
            ("fvk-bind-resource-heap", "") => options.resource_heap = Some(slot(rest)?),
            ("fvk-bind-sampler-heap", "") => options.sampler_heap = Some(slot(rest)?),
            ("fvk-bind-counter-heap", "") => options.counter_heap = Some(slot(rest)?),
            ("fspv-max-id", "") => options.most_ids = Some(number(rest)?),
            ("fspv-entrypoint-name", name) if !name.is_empty() => {
                self.entry_point = Some(name.into())
            }
            ("fspv-extension", name) if dxc::is_known_extension(name) => {
                options.extensions.push(name.into())
            }
            ("fspv-extension", _) => return Err("unknown SPIR-V extension".into()),
            ("fspv-target-env", name) => {
                options.environment = environment(name)?;
                options.lowering.is_current = options.environment == TargetEnvironment::Vulkan1_3;
            }
            ("fspv-debug", level) if DEBUG_LEVELS.contains(&level) => {
                self.has_lines = true;
                options.embeds_sources |= level.contains("source");
                options.describes_variables |=
                    level.starts_with("vulkan") || level.starts_with("rich");
            }
            ("fspv-debug", _) => return Err(format!("the levels are {}", DEBUG_LEVELS.join(", "))),
            ("fvk-stage-io-order", _) => return Err("the orders are `alpha` and `decl`".into()),
            (name, _) if NOT_IMPLEMENTED.contains(&name) => return Err("not implemented".into()),
            _ => return Err("unknown argument".into()),
        }
        Ok(())
    }
}

fn environment(name: &str) -> Result<TargetEnvironment, String> {
    let all = TargetEnvironment::ALL;
    let names = || format!("the environments are {}", all.map(|it| it.1).join(", "));
    all.iter().find(|it| it.1 == name).map(|it| it.0).ok_or_else(names)
}

/// By the first letter.
fn class(text: &str) -> Result<RegisterClass, String> {
    match text.bytes().next().map(|letter| letter.to_ascii_lowercase()) {
        Some(b'b') => Ok(RegisterClass::Constants),
        Some(b't') => Ok(RegisterClass::Resource),
        Some(b's') => Ok(RegisterClass::Sampler),
        Some(b'u') => Ok(RegisterClass::Uav),
        _ => Err(format!("`{text}` is no register")),
    }
}

fn value<'a>(rest: Rest<'_, 'a>) -> Result<&'a str, String> {
    rest.next().ok_or_else(|| "a value is missing".into())
}

fn parse(text: &str) -> Result<u32, String> {
    let number = match text.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16),
        None => text.parse(),
    };
    number.map_err(|_| format!("`{text}` is not a number from 0 to {}", u32::MAX))
}

fn number(rest: Rest<'_, '_>) -> Result<u32, String> {
    parse(value(rest)?)
}

/// A binding, and then a set.
fn slot(rest: Rest<'_, '_>) -> Result<Slot, String> {
    Ok(Slot { binding: number(rest)?, set: number(rest)? })
}
