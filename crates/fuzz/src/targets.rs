//! The targets. Each passes what it could read to everything that takes it further.

use std::io;

use ferrofx::container::Part;
use ferrofx::linking::{Graph, Instance, Linker, Module, Varying};
use ferrofx::{
    CompileFlags, Dialect, IncludeHandler, IncludeRequest, IncludedFile, Options, Shader, Source,
    Stage,
};
use ferrofx_base::DiagnosticPlace;
use ferrofx_d3d::library::LibraryWriter;
use ferrofx_d3d::root_signature::{RootSignature, RootVersion};
use ferrofx_d3d::{Chunk, CompiledShader, Container, Tag, sm1, sm4};

#[rustfmt::skip]
pub const PROFILES: [&str; 33] = [
    "ps_5_0", "vs_5_0", "cs_5_0", "gs_5_0", "hs_5_0", "ds_5_0", "ps_5_1", "cs_5_1",
    "ps_4_0", "vs_4_0", "gs_4_1", "cs_4_0", "ps_3_0", "vs_3_0", "ps_2_0", "ps_2_a",
    "vs_2_0", "vs_1_1", "ps_4_0_level_9_1", "vs_4_0_level_9_3", "fx_2_0", "fx_4_1", "fx_5_0",
    "rootsig_1_1", "ps_6_0", "vs_6_2", "cs_6_6", "gs_6_0", "hs_6_1", "ds_6_8", "ms_6_5", "as_6_6", "lib_6_6",
];

const FLAGS: [CompileFlags; 8] = [
    CompileFlags::ENABLE_BACKWARDS_COMPATIBILITY,
    CompileFlags::SKIP_OPTIMIZATION,
    CompileFlags::PACK_MATRIX_ROW_MAJOR,
    CompileFlags::IEEE_STRICTNESS,
    CompileFlags::AVOID_FLOW_CONTROL,
    CompileFlags::PREFER_FLOW_CONTROL,
    CompileFlags::ENABLE_UNBOUNDED_DESCRIPTOR_TABLES,
    CompileFlags::DEBUG,
];

/// Gives the same text for every name.
struct OneHeader;

impl IncludeHandler for OneHeader {
    fn open(&mut self, _: &IncludeRequest<'_>) -> io::Result<IncludedFile<'_>> {
        let text = b"#ifndef H\n#define H(x) x##f\nstruct Light { float3 at; };\n#endif";
        Ok(IncludedFile::new("header.h", &text[..]))
    }
}

/// A byte that picks from [`PROFILES`] and from the dialects, a byte with a bit for each of `FLAGS`, and then the text.
fn job(bytes: &[u8]) -> Option<(Options, &[u8])> {
    let ([profile, bits], text) = bytes.split_first_chunk()?;
    let flags = (0..).zip(FLAGS).filter(|(bit, _)| bits >> bit & 1 != 0).map(|(_, flag)| flag);
    let options = Options::new(PROFILES[usize::from(*profile) % PROFILES.len()]).ok()?;
    // The first and the last values leave the dialect to the profile.
    let dialect =
        Dialect::ALL.get(usize::from(*profile) / PROFILES.len()).filter(|it| !it.is_fxc());
    let dialect = dialect.copied().unwrap_or(Dialect::default_for(options.profile));
    Some((options.flags(flags.collect()).dialect(dialect), text))
}

pub fn compile(bytes: &[u8]) -> Option<Vec<u8>> {
    let (options, text) = job(bytes)?;
    let compiled = ferrofx::compile(Source::new("f.hlsl", text).includes(&mut OneHeader), &options);
    // Showing a message reads its place in the source.
    Some(compiled.map_err(|error| error.to_string()).ok()?.value)
}

pub fn hlsl(bytes: &[u8]) {
    let Some((options, text)) = job(bytes) else { return };
    let Some(bytecode) = compile(bytes) else {
        return drop(
            ferrofx::Compiler::new()
                .preprocess_for(Source::new("f.hlsl", text).includes(&mut OneHeader), &options),
        );
    };
    ferrofx::disassemble(&bytecode, &Default::default()).expect("our own output can be listed");
    if options.profile.stage != Stage::Effect {
        drop(ferrofx::translate(&bytecode, &Default::default()));
        let source = Source::new("f.hlsl", text);
        Shader::from_hlsl(source, &options).into_iter().for_each(|it| translate(&it.value));
    }
}

fn translate(shader: &Shader) {
    drop(shader.to_spirv(&Default::default()));
    drop(shader.to_amdgpu(&Default::default()));
}

fn compiled_file(bytes: &[u8]) {
    drop(ferrofx::disassemble(bytes, &Default::default()));
    drop(ferrofx::reflect(bytes));
    drop(Module::load(bytes));
    Shader::from_bytecode(bytes).iter().for_each(translate);
}

/// The checksum is made right, or it would stop every input.
pub fn container(bytes: &[u8]) {
    drop(Container::read(bytes));
    let Ok(container) = Container::read_ignoring_checksum(bytes) else { return };
    if container.chunks.len() <= 16 {
        let sealed = container.write();
        compiled_file(&sealed);
        drop(CompiledShader::read(&container).and_then(|shader| shader.validate()));
        drop(ferrofx::container::verify_root_signature(&sealed, &sealed));
        ferrofx::container::strip(&sealed, &[Part::Reflection]).expect("its chunks were read");
    }
}

/// The content of the `DXIL` part.
pub fn dxil(bytes: &[u8]) {
    compiled_file(
        &Container { chunks: [Chunk::new(Tag::DXIL, bytes)].into_iter().collect() }.write(),
    );
}

/// The version token and the instructions; the length between them is put in.
pub fn sm4(bytes: &[u8]) {
    let Some((version, code)) = bytes.split_first_chunk::<4>() else { return };
    let tokens = [version, &(code.len() as u32 / 4 + 2).to_le_bytes(), code].concat();
    let chunk = Chunk::new(Tag::SHEX, &tokens);
    let Ok(program) = sm4::Program::read(chunk) else { return };
    let mut written = Vec::new();
    program.write(&mut written);
    sm4::Program::read(Chunk::new(Tag::SHEX, &written)).expect("what was read can be written");
    let container = Container { chunks: [chunk].into_iter().collect() };
    drop(CompiledShader::read(&container).and_then(|shader| shader.validate()));
    compiled_file(&container.write());
}

pub fn sm1(bytes: &[u8]) {
    let Ok(program) = sm1::Program::decode(bytes) else { return };
    sm1::Program::decode(&program.encode()).expect("what was read can be written");
    drop(sm1::validate(&program, &program.model.capabilities()));
    compiled_file(bytes);
}

/// A shader with debug information. A container's checksum is made right.
pub fn debug_information(bytes: &[u8]) {
    let container =
        Container::read_ignoring_checksum(bytes).ok().filter(|it| it.chunks.len() <= 16);
    let shader = container.map_or_else(|| bytes.to_vec(), |it| it.write());
    drop(ferrofx::disassemble_with(&shader, &Default::default(), ferrofx::SourceLines::Text));
    drop(ferrofx::container::strip(&shader, &[Part::Debug]));
    drop(ferrofx::dxc::Pdb::read(&shader));
}

/// `fx_4_*` without its container.
pub fn effect(bytes: &[u8]) {
    drop(ferrofx_d3d::effect::list(bytes, &Default::default()));
}

/// Text, or the content of the chunk.
pub fn root_signature(bytes: &[u8]) {
    let parsed = [RootVersion::V1_0, RootVersion::V1_1]
        .map(|version| RootSignature::parse(bytes, version, DiagnosticPlace::Whole));
    let read = RootSignature::read(Chunk::new(Tag::RTS0, bytes));
    for signature in parsed.into_iter().chain([read]).flatten() {
        drop(signature.validate(DiagnosticPlace::Whole));
        for version in [RootVersion::V1_0, RootVersion::V1_1] {
            let bytes = signature.clone().converted(version).to_container();
            ferrofx::disassemble(&bytes, &Default::default()).expect("it was just written");
        }
    }
}

pub fn assembler(text: &[u8]) {
    for flags in [CompileFlags::empty(), CompileFlags::SKIP_VALIDATION] {
        match ferrofx::assemble(Source::new("f.asm", text), flags) {
            Ok(bytecode) => return compiled_file(&bytecode.value),
            Err(error) => drop(error.to_string()),
        }
    }
}

pub fn bitcode(bytes: &[u8]) {
    let Ok(module) = ferrofx_bitcode::read(bytes) else { return };
    ferrofx_bitcode::read(&ferrofx_bitcode::write(&module)).expect("what was read can be written");
    _ = ferrofx_bitcode::print(&module, &|_, _, _| {}, &mut String::new());
}

pub fn compile_library(text: &str, profile: &str) -> Vec<u8> {
    let options = Options::new(profile).expect("it is a profile");
    ferrofx::compile(Source::new("f.hlsl", text), &options).expect("it is a library").value
}

/// A container, which is linked with a library that calls into it.
pub fn library(bytes: &[u8]) {
    static CALLER: std::sync::LazyLock<Vec<u8>> = std::sync::LazyLock::new(|| {
        let text = r#"struct S { float2x2 m; int a[3]; }; float2x2 f(inout S s, uint i);
            export float3 back(float3 v) { return v.zxy; }
            [shader("compute")] [numthreads(1, 1, 1)] void main(uint i : SV_GroupIndex) { S s = (S)i; s.m = f(s, i); f(s, 1); }"#;
        compile_library(text, "lib_6_3")
    });
    let Some(container) =
        Container::read_ignoring_checksum(bytes).ok().filter(|it| it.chunks.len() <= 16)
    else {
        return;
    };
    let sealed = container.write();
    drop(ferrofx::desc::describe_library(&sealed));
    for profile in ["cs_6_0", "cs_6_6", "lib_6_5"] {
        let options = Options::new(profile).expect("it is a profile");
        drop(ferrofx::Compiler::new().link(&[&sealed, &CALLER], &options));
    }
}

/// The container of one function of a `lib_4_0` to `lib_5_0` library, which is then called twice.
pub fn function(bytes: &[u8]) {
    let mut writer = LibraryWriter::default();
    writer.add("F".into(), [].into_iter(), bytes);
    let library = writer.finish("");
    compiled_file(&library);
    drop(ferrofx::reflection::functions(&library));
    drop(ferrofx::desc::describe_library(&library));
    drop(link_twice(&library));
}

fn link_twice(library: &[u8]) -> Result<(), ferrofx::Error> {
    let module = Module::load(library)?;
    let mut instance = Instance::new(&module, "");
    instance.bind_constant_buffer(0, 1, 16)?;
    instance.bind_resource(0, 2, 4)?;
    instance.bind_sampler(0, 1, 2)?;
    for (output, profiles) in [
        ("SV_Target", ["ps_5_0", "ps_4_0_level_9_3"]),
        ("SV_Position", ["vs_4_1", "vs_4_0_level_9_3"]),
    ] {
        let mut graph = Graph::new();
        let inputs = graph.set_inputs(&[Varying::new("a", "A", "float4")?])?;
        let [first, second] = [graph.call("", &module, "F")?, graph.call("", &module, "F")?];
        let outputs = graph.set_outputs(&[Varying::new("b", output, "float4")?])?;
        drop(graph.pass(inputs.parameter(0).swizzle("wzxy"), first.parameter(0)));
        drop(graph.pass(first.result(), second.parameter(0)));
        drop(graph.pass(first.parameter(1), second.parameter(1)));
        drop(graph.pass(second.result(), outputs.parameter(0)));
        graph.to_hlsl();
        for profile in profiles {
            if let Ok(shader) = Linker::new().use_library(instance.clone()).link(&graph, profile) {
                compiled_file(&shader);
            }
        }
    }
    Ok(())
}

pub fn compressed(bytes: &[u8]) {
    let Ok(mut set) = ferrofx_compress::Set::read(bytes) else { return };
    (0..set.count().min(8)).for_each(|number| drop(set.shader(number)));
}
