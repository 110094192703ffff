//! The staged calls of a `Compiler` give what a whole compile gives.

use ferrofx::{
    CompileFlags, Compiler, Error, MessageKind, Options, Source, Stage, Unit, container,
};

/// The checker warns of the truncation, and lowering of the division.
const HLSL: &str = "float4 tint; float2 unused(float4 v) { return v; }
    float4 vertex(float4 p : POSITION) : SV_Position { return p * tint; }
    float4 pixel(float4 c : COLOR) : SV_Target { float z = 0; return c + tint.x / z; }
    technique10 T { pass { SetVertexShader(CompileShader(vs_4_0, vertex())); } }";

fn source() -> Source<'static> {
    Source::new("both.hlsl", HLSL)
}

fn unit(profile: &str) -> Unit {
    Compiler::new().check(source(), &Options::new(profile).unwrap()).unwrap().value
}

fn kind<T>(result: Result<T, Error>) -> Option<MessageKind> {
    result.err().map(|error| error.kind())
}

const _: () = {
    const fn is_shared_between_threads<T: Send + Sync>() {}
    is_shared_between_threads::<(Compiler, Unit, ferrofx::Shader)>();
};

#[test]
fn threads_share_a_unit_between_stages() {
    let compiler = Compiler::new();
    for model in ["2_0", "3_0", "4_0_level_9_3", "4_0", "5_0", "5_1"] {
        let checked = compiler.check(source(), &Options::new(&format!("vs_{model}")).unwrap());
        let (checked, compiler) = (&checked.unwrap(), &compiler);
        assert_eq!(checked.messages[0].kind, MessageKind::ImplicitTruncation);
        let compare = move |stage: Stage, entry| {
            let options =
                Options::new(&format!("{}_{model}", stage.prefix())).unwrap().entry(entry);
            let whole = compiler.compile(source(), &options).unwrap();
            let staged = compiler.emit(&checked.value, stage, entry).unwrap();
            assert_eq!(staged.value, whole.value);
            assert_eq!([checked.messages.clone(), staged.messages].concat(), whole.messages);

            let whole = compiler.shader(source(), &options).unwrap().value;
            let staged = compiler.lower(&checked.value, stage, entry).unwrap().value;
            assert_eq!(staged.to_string(), whole.to_string());
        };
        std::thread::scope(|scope| {
            scope.spawn(move || compare(Stage::Vertex, "vertex"));
            scope.spawn(move || compare(Stage::Pixel, "pixel"));
        });
    }
}

#[test]
fn a_derivative_group_is_for_compute_shaders_that_are_lowered() {
    let hlsl = "RWTexture2D<float> image;
        [numthreads(2, 2, 1)] void compute(uint2 id : SV_DispatchThreadID) { image[id] = ddx(id.x); }
        float4 vertex(float4 p : POSITION) : SV_Position { return ddx(p); }";
    let (compiler, mut options) = (Compiler::new(), Options::new("vs_5_0").unwrap());
    options.derivative_group = Some(ferrofx::DerivativeGroup::Quads);
    let unit = compiler.check(Source::new("quads.hlsl", hlsl), &options).unwrap().value;
    assert_eq!(kind(compiler.lower(&unit, Stage::Compute, "compute")), None);
    assert_eq!(kind(compiler.emit(&unit, Stage::Compute, "compute")), Some(MessageKind::Shader));
    assert_eq!(kind(compiler.lower(&unit, Stage::Vertex, "vertex")), Some(MessageKind::Shader));
}

#[test]
fn an_effect_is_emitted_from_its_unit() {
    let whole = ferrofx::compile(source(), &Options::new("fx_4_0").unwrap()).unwrap().value;
    assert_eq!(Compiler::new().emit(&unit("fx_4_0"), Stage::Effect, "").unwrap().value, whole);
}

#[test]
fn a_unit_serves_only_the_profiles_of_its_model() {
    let (compiler, refused) = (Compiler::new(), Some(MessageKind::BadOptions));
    assert_eq!(kind(compiler.emit(&unit("vs_4_0"), Stage::Hull, "vertex")), refused);
    assert_eq!(kind(compiler.emit(&unit("ps_2_b"), Stage::Vertex, "vertex")), refused);
    assert_eq!(kind(compiler.emit(&unit("vs_4_0"), Stage::Effect, "")), refused);
    assert_eq!(kind(compiler.emit(&unit("fx_4_0"), Stage::Vertex, "vertex")), refused);
    assert_eq!(kind(compiler.lower(&unit("fx_4_0"), Stage::Effect, "")), refused);
    assert_eq!(kind(compiler.check(source(), &Options::new("rootsig_1_1").unwrap())), refused);
}

#[test]
fn errors_have_kinds() {
    use MessageKind::*;
    let options = Options::new("ps_5_0").unwrap().entry("pixel");
    let compile = |text: &str| kind(ferrofx::compile(Source::new("a.hlsl", text), &options));
    let with_flags = |flags| kind(ferrofx::compile(source(), &options.clone().flags(flags)));
    assert_eq!(compile("float x = y;"), Some(Shader));
    assert_eq!(compile("#error not implemented"), Some(Shader));
    assert_eq!(compile("#include \"absent.h\""), Some(Include));
    assert_eq!(compile(&format!("void f() {}", "{".repeat(100_000))), Some(PastLimit));
    assert_eq!(with_flags(CompileFlags::WARNINGS_ARE_ERRORS), Some(WarningAsError));
    let both = CompileFlags::ENABLE_STRICTNESS | CompileFlags::ENABLE_BACKWARDS_COMPATIBILITY;
    assert_eq!(with_flags(both), Some(ConflictingFlags));
    assert_eq!(kind(Options::new("ps_9_9")), Some(UnknownProfile));
    assert_eq!(kind(Options::new("ps_6_9")), Some(NotImplemented));
    assert_eq!(kind(Options::for_fxc("ps_6_0")), Some(UnknownProfile));
    let bytecode = ferrofx::compile(source(), &options).unwrap().value;
    assert_eq!(kind(ferrofx::reflect(&bytecode[..100])), Some(Malformed));
    assert_eq!(kind(container::private_data(&bytecode)), Some(MissingPart));
}

#[test]
fn a_unit_for_dxil_is_not_read_as_for_spirv() {
    let hlsl =
        "float main() : SV_Target {\n#ifdef __spirv__\nreturn 1;\n#else\nreturn 2;\n#endif\n}";
    let (compiler, options) = (Compiler::new(), Options::new("ps_6_0").unwrap());
    let source = || Source::new("two.hlsl", hlsl);
    let emit = |unit: Unit| compiler.emit(&unit, Stage::Pixel, "main");
    let staged = emit(compiler.check_for_bytecode(source(), &options).unwrap().value);
    assert_eq!(staged.unwrap().value, compiler.compile(source(), &options).unwrap().value);
    let refusal = emit(compiler.check(source(), &options).unwrap().value).map(drop).unwrap_err();
    assert!(refusal.to_string().contains("checked for SPIR-V"), "{refusal}");
}

#[test]
fn dxil_comes_with_a_layout_too() {
    let source = Source::new(
        "flat.hlsl",
        "cbuffer C : register(b3) { float4 c; } float4 main() : SV_Target { return c; }",
    );
    let outcome = Compiler::new().compile_with_layout(source, &Options::new("ps_6_0").unwrap());
    let (bytecode, layout) = outcome.unwrap().value;
    assert_eq!(ferrofx::reflect(&bytecode).unwrap().bindings[0].register, 3);
    assert_eq!((&*layout.resources[0].name, layout.resources[0].binding.index), ("C", 3));
}
