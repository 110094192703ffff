//! Seeds: the project's own test files, and what they compile to.

use std::path::Path;

use ferrofx::{CompileFlags, Source};
use ferrofx_d3d::root_signature::RootSignature;
use ferrofx_d3d::{Container, Tag, effect};
use walkdir::WalkDir;

use crate::targets::{self, PROFILES};

/// Larger inputs slow a fuzzer down, and teach it little more.
const LARGEST: usize = 16 << 10;

const ROOT_SIGNATURE: &str = "#define main \"RootFlags(ALLOW_STREAM_OUTPUT | DENY_HULL_SHADER_ROOT_ACCESS), \
    CBV(b0, space = 1, flags = DATA_STATIC), SRV(t0), UAV(u3), RootConstants(num32BitConstants = 3, b10), \
    DescriptorTable(CBV(b1), SRV(t1, numDescriptors = unbounded, offset = 4), visibility = SHADER_VISIBILITY_PIXEL), \
    DescriptorTable(Sampler(s0, numDescriptors = 4)), \
    StaticSampler(s5, addressU = TEXTURE_ADDRESS_CLAMP, mipLODBias = 0.5f, filter = FILTER_ANISOTROPIC)\"";

/// It defines what the linker's other input calls, and calls what that defines.
const LIBRARY: &str = r#"
    struct S { float2x2 m; int a[3] : read(caller) : write(miss); }; float3 back(float3 v);
    RWStructuredBuffer<S> buffers[]; Texture2D t; cbuffer C { uint k; }; groupshared uint cell; static uint calls = k;
    GlobalRootSignature root = { "CBV(b0)" }; SubobjectToExportsAssociation pair = { "root", "sky" };
    export float2x2 f(inout S s, uint i) {
        [loop] for (; i < calls++; i++) { if (s.a[i] > 2) return s.m; InterlockedAdd(cell, i); }
        buffers[NonUniformResourceIndex(i)][0] = s;
        return back(t[i.xx].xyz).xyzx;
    }
    [shader("miss")] void sky(inout S s) { s.a[1] = 2; }"#;

/// It has each kind of type, and calls within calls.
const DEBUGGED: &str = "struct S { float2x2 m; float a[2]; }; float g(float x) { return sin(x); }
    float f(S s) { float y = g(s.m._12 * s.a[1]); return y * y; }
    float4 main(float4 p : POSITION) : SV_Position { S s = (S)p.x; s.a[1] = p.y * 3; return p * f(s); }";

/// Each suits some stage of `level_9`.
const FUNCTIONS: &str = "Texture2D t[2]; SamplerState s; struct S { float4 a[3]; int n; } c; bool b;
    export float4 Read(float4 v : V, inout float2x2 m) { m = -m; return t[1].Sample(s, v.zw) * c.a[1]; }
    export float4 Pick(float4 v, out float w) {
        static const float table[2] = { 1, 2 };
        [branch] if (b) v = sin(v);
        for (int i = 0; i < c.n; i++) v *= v;
        w = table[v.x];
        return c.a[v.y];
    }";

#[derive(Clone, Default)]
pub struct Seeds {
    pub(crate) hlsl: Vec<Vec<u8>>,
    pub(crate) containers: Vec<Vec<u8>>,
    pub(crate) dxil: Vec<Vec<u8>>,
    pub(crate) sm4: Vec<Vec<u8>>,
    pub(crate) sm1: Vec<Vec<u8>>,
    pub(crate) debug: Vec<Vec<u8>>,
    pub(crate) effects: Vec<Vec<u8>>,
    pub(crate) roots: Vec<Vec<u8>>,
    pub(crate) listings: Vec<Vec<u8>>,
    pub(crate) bitcode: Vec<Vec<u8>>,
    pub(crate) libraries: Vec<Vec<u8>>,
    pub(crate) functions: Vec<Vec<u8>>,
    pub(crate) sets: Vec<Vec<u8>>,
}

impl Seeds {
    pub fn gather() -> Seeds {
        let mut seeds = Seeds::default();
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
        let folders = ["examples", "tests", "crates/d3d/tests", "crates/ferrofx/tests"];
        let walk = |folder| WalkDir::new(root.join(folder)).sort_by_file_name();
        for entry in folders.into_iter().flat_map(walk).flatten() {
            if let Ok(text) = std::fs::read_to_string(entry.path()) {
                seeds.add_file(entry.path(), &text);
            }
        }
        seeds.add_hlsl(ROOT_SIGNATURE);
        for profile in ["vs_5_0", "vs_3_0", "vs_4_0_level_9_3", "vs_6_0"] {
            let options = ferrofx::Options::new(profile).expect("it is a profile");
            let options = options.flags(CompileFlags::DEBUG | CompileFlags::DEBUG_NAME_FOR_SOURCE);
            let compiled = ferrofx::compile(Source::new("f.hlsl", DEBUGGED), &options);
            seeds.debug.push(compiled.expect("it is a shader").value);
        }
        ["lib_6_3", "lib_6_7"].into_iter().for_each(|profile| seeds.add_library(profile));
        ["lib_5_0", "lib_4_0_level_9_3"]
            .into_iter()
            .for_each(|profile| seeds.add_functions(profile));
        seeds
    }

    fn add_model_6(&mut self, text: &str) {
        let profile = match text {
            _ if text.contains("[shader(") => "lib_6_6",
            _ if text.contains("numthreads") => "cs_6_6",
            _ => "ps_6_0",
        };
        let profile = PROFILES.iter().position(|&it| it == profile).expect("it is listed");
        let input = [&[profile as u8, 0], text.as_bytes()].concat();
        if let Some(bytecode) = targets::compile(&input) {
            self.hlsl.push(input);
            self.add_compiled(bytecode);
        }
    }

    fn add_library(&mut self, profile: &str) {
        let library = targets::compile_library(LIBRARY, profile);
        let code = Container::read(&library).ok().and_then(|it| it.find(&[Tag::DXIL]));
        self.bitcode.extend(
            code.and_then(|it| ferrofx_d3d::dxil::bitcode_of(it).ok()).map(|it| it.data.to_vec()),
        );
        self.libraries
            .extend(ferrofx::container::strip(&library, &[ferrofx::container::Part::Reflection]));
    }

    fn add_functions(&mut self, profile: &str) {
        let library = targets::compile_library(FUNCTIONS, profile);
        let chunks = Container::read(&library).into_iter().flat_map(|it| it.chunks);
        self.functions.extend(chunks.filter(|it| it.tag == Tag::LIBF).map(|it| it.data.to_vec()));
        self.sets
            .extend(ferrofx_compress::compress(&[&library, b"bare"], ferrofx_compress::Keep::All));
        self.containers.push(library);
    }

    fn add_file(&mut self, path: &Path, text: &str) {
        let rows = text.lines().filter(|row| !row.starts_with('#'));
        let cells = rows.flat_map(|row| row.split('\t'));
        match path.extension().and_then(|extension| extension.to_str()) {
            Some("hlsl" | "fx") => self.add_hlsl(text),
            Some("shader_test") if text.contains("model >= 6") => {
                shader_sections(text).for_each(|code| self.add_model_6(&code))
            }
            Some("shader_test") => shader_sections(text).for_each(|code| self.add_code(&code)),
            Some("tsv") => cells.for_each(|cell| self.add_code(cell)),
            _ => {}
        }
    }

    fn add_code(&mut self, text: &str) {
        let listing = text.replace(['|', ';'], "\n");
        match ferrofx::assemble(Source::new("", &listing), CompileFlags::SKIP_VALIDATION) {
            Ok(bytecode) if text.len() > 8 => self.add_compiled(bytecode.value),
            _ if text.contains("main(") => self.add_hlsl(text),
            _ => {}
        }
    }

    /// Adds it for two of the profiles that take it, which differ from text to text.
    fn add_hlsl(&mut self, text: &str) {
        let input = |profile: usize| [&[profile as u8, 0], text.as_bytes()].concat();
        let inputs = (0..PROFILES.len())
            .map(|offset| (offset + text.len()) % PROFILES.len())
            .filter(|&profile| text.contains("technique") || !PROFILES[profile].starts_with("fx"))
            .map(input);
        let compiled = inputs.filter_map(|input| Some((targets::compile(&input)?, input)));
        let mut compiled: Vec<_> = compiled.take(2).collect();
        if compiled.is_empty() {
            let newer = input(ferrofx::Dialect::Hlsl2021 as usize * PROFILES.len());
            match targets::compile(&newer) {
                Some(bytecode) => compiled.push((bytecode, newer)),
                None => self.hlsl.push(input(0)),
            }
        }
        for (bytecode, input) in compiled.into_iter().filter(|it| it.0.len() <= LARGEST) {
            self.hlsl.push(input);
            self.add_compiled(bytecode);
        }
    }

    fn add_compiled(&mut self, bytecode: Vec<u8>) {
        if effect::is_bare_effect(&bytecode) {
            return self.effects.push(bytecode);
        }
        let listing = ferrofx::disassemble(&bytecode, &Default::default());
        self.listings.extend(listing.map(String::into_bytes));
        let Ok(container) = Container::read(&bytecode) else { return self.sm1.push(bytecode) };
        for &chunk in &container.chunks {
            match chunk.tag {
                Tag::SHDR | Tag::SHEX => {
                    self.sm4.push([&chunk.data[..4], &chunk.data[8..]].concat())
                }
                Tag::DXIL => self.dxil.push(chunk.data.to_vec()),
                Tag::FX10 => self.effects.push(chunk.data.to_vec()),
                Tag::RTS0 => {
                    self.roots.push(chunk.data.to_vec());
                    self.roots.extend(RootSignature::read(chunk).map(|it| it.to_string().into()));
                }
                _ => {}
            }
        }
        self.containers.push(bytecode.clone());
    }
}

/// The text under each heading such as `[pixel shader]`.
fn shader_sections(text: &str) -> impl Iterator<Item = String> {
    let is_heading = |line: &str| line.contains(" shader") || line == "[test]";
    let lines: Vec<_> = text.lines().collect();
    let sections = lines.split(|line| line.starts_with('[') && is_heading(line));
    sections.map(|section| section.join("\n")).collect::<Vec<_>>().into_iter()
}
