//! Debug information of shader models 1 to 5.1, and code under `/Od`.

use std::io;

use ferrofx::container::{self, Part, Tag};
use ferrofx::{
    CompileFlags as Flags, IncludeHandler, IncludeRequest, IncludedFile, Options, Source,
    SourceLines,
};
use ferrofx_d3d::bytes::Reader;
use ferrofx_d3d::debug::Annotations;
use ferrofx_d3d::sm1::{DebugComment, Program};

use crate::debugger::{Stop, step_through};

const HEADER: &str = "float square(float value) {
    float result = value * value;
    return result;
}";

const SHADER: &str = r#"#include "Square.hlsli"
struct Light { float power; float2 at; };
float4 main(float4 colour : COLOR) : SV_Target {
    float gain = 2;
    float unused = colour.x * 7;
    Light light = { colour.y, colour.z + 1, 5 };
    for (int i = 0; i < (int)colour.w; i++) {
        if (gain > 5)
            break;
        gain += square(light.power + i);
    }
    float copy = gain;
    if (colour.x < 0)
        light.at.y = copy * 3;
    else
        light.at.y = 9;
    return float4(light.at * gain, copy, colour.x);
}"#;

const INPUT: [f32; 4] = [0.5, 1.0, 3.0, 4.0];

struct Header;

impl IncludeHandler for Header {
    fn open(&mut self, _: &IncludeRequest<'_>) -> io::Result<IncludedFile<'_>> {
        Ok(IncludedFile::new("Square.hlsli", HEADER.as_bytes()))
    }
}

fn compile(text: &str, profile: &str, flags: Flags) -> Vec<u8> {
    let options = Options::new(profile).unwrap().flags(flags);
    ferrofx::compile(Source::new("main.hlsl", text).includes(&mut Header), &options).unwrap().value
}

fn listing(bytecode: &[u8], source: SourceLines) -> String {
    ferrofx::disassemble_with(bytecode, &Default::default(), source).unwrap()
}

fn float(stop: &Stop, name: &str) -> Option<f32> {
    stop.variables.get(name).map(|&bits| f32::from_bits(bits))
}

/// The first stop at each line that the code comes to.
fn by_lines(flags: Flags) -> Vec<Stop> {
    let mut stops = step_through(&compile(SHADER, "ps_5_0", Flags::DEBUG | flags), INPUT);
    stops.dedup_by(|next, first| (&next.file, next.line) == (&first.file, first.line));
    stops
}

#[test]
fn a_debugger_stops_at_each_statement_and_sees_each_variable() {
    let stops = by_lines(Flags::SKIP_OPTIMIZATION);
    let lines = Vec::from_iter(stops.iter().map(|it| (it.file == "Square.hlsli", it.line)));
    let (own, iteration) = (
        |line| (false, line),
        [(false, 8), (false, 10), (true, 2), (true, 3), (false, 10), (false, 7)],
    );
    let wanted =
        [&[4, 5, 6, 7].map(own)[..], &iteration, &iteration, &[8, 9, 12, 13, 16, 17].map(own)];
    assert_eq!(lines, wanted.concat());

    let at = |place| stops.iter().zip(&lines).filter(move |it| *it.1 == place).map(|it| it.0);
    let values = |place, name| Vec::from_iter(at(place).map(|stop| float(stop, name)));
    assert_eq!(values(own(8), "gain"), [2.0, 3.0, 7.0].map(Some));
    assert_eq!(Vec::from_iter(at(own(8)).map(|stop| stop.variables["i"])), [0, 1, 2]);
    assert_eq!(values((true, 3), "value"), [1.0, 2.0].map(Some));
    assert_eq!(values((true, 3), "result"), [1.0, 4.0].map(Some));
    assert_eq!(values(own(16), "light.at.y"), [Some(5.0)]);
    let last = at(own(17)).next().unwrap();
    let names =
        ["gain", "copy", "unused", "light.power", "light.at.x", "light.at.y", "colour.w", "result"];
    let wanted = [7.0, 7.0, 3.5, 1.0, 4.0, 9.0, 4.0].map(Some).into_iter().chain([None]);
    assert_eq!(Vec::from_iter(names.map(|name| float(last, name))), Vec::from_iter(wanted));
}

#[test]
fn the_break_of_a_case_is_a_statement() {
    let text = "float4 main(int n : N) : SV_Target { float4 sum = 0; switch (n) {
        case 0: sum = 1;
            break;
        case 1: sum = 2; break; } return sum; }";
    let code = compile(text, "ps_5_0", Flags::DEBUG | Flags::SKIP_OPTIMIZATION);
    assert!(listing(&code, SourceLines::Numbers).contains("#line 3\n"));
}

#[test]
fn direct3d_9_keeps_statements_apart_where_it_has_room() {
    let shader = |count: usize| {
        let steps = "scaled = sum * a;\n sum = scaled + b;\n".repeat(count);
        let text = format!(
            "float4 a, b; float4 main(float4 sum : COLOR) : COLOR {{ float4 scaled;\n{steps} return sum; }}"
        );
        listing(
            &compile(&text, "ps_2_0", Flags::DEBUG | Flags::SKIP_OPTIMIZATION),
            SourceLines::Numbers,
        )
    };
    let (small, large) = (shader(1), shader(40));
    assert!(small.contains("// ::scaled<0,1,2,3>\n\n#line 3\n    add "), "{small}");
    assert!(large.contains("mad "), "{large}");
}

#[test]
fn optimised_code_shows_only_values_that_its_variables_have() {
    let run = |flags| step_through(&compile(SHADER, "ps_5_0", Flags::DEBUG | flags), INPUT);
    let (exact, optimised) = (run(Flags::SKIP_OPTIMIZATION), run(Flags::empty()));
    for (name, bits) in optimised.iter().flat_map(|stop| &stop.variables) {
        let is_had = exact.iter().any(|stop| stop.variables.get(name) == Some(bits));
        assert!(is_had || name.starts_with('<'), "{name} is never {bits:#x}");
    }
    let mut gains = Vec::from_iter(optimised.iter().filter_map(|stop| float(stop, "gain")));
    gains.dedup();
    assert_eq!(gains, [2.0, 3.0, 7.0]);
    assert_eq!(float(optimised.last().unwrap(), "<main return value>.x"), Some(28.0));
}

#[test]
fn debug_information_changes_no_instruction() {
    let profiles = ["ps_5_0", "ps_4_0", "ps_3_0"];
    for (profile, flags) in profiles
        .iter()
        .flat_map(|it| [Flags::empty(), Flags::SKIP_OPTIMIZATION].map(|flags| (it, flags)))
    {
        let [plain, debug] =
            [flags, flags | Flags::DEBUG].map(|flags| compile(SHADER, profile, flags));
        assert_eq!(listing(&plain, SourceLines::Numbers), listing(&debug, SourceLines::Hidden));
        assert_eq!(container::strip(&debug, &[Part::Debug]).unwrap().len(), plain.len());
        assert_eq!(debug, compile(SHADER, profile, flags | Flags::DEBUG));
    }
}

#[test]
fn an_unused_variable_adds_nothing_to_the_interface() {
    let text = "Texture2D dead; float4 unread; float4 main(float4 a : A, float4 b : B) : SV_Target {
        float4 texel = dead.Load(0), scaled = unread * a, other = b + 1; double wide = a.x; float4 kept = a * 3;
        float late; float early = late * 2; if (a.x > 0) late = 1;
        return a * late; }";
    let code = compile(text, "ps_5_0", Flags::DEBUG | Flags::SKIP_OPTIMIZATION);
    let listing = listing(&code, SourceLines::Numbers);
    for absent in ["dcl_resource", "dcl_constantbuffer", "v1.", "Double"] {
        assert!(!listing.contains(absent), "{listing}");
    }
    assert!(listing.contains(" <- kept.w"), "{listing}");
}

#[test]
fn a_variable_with_billions_of_empty_parts_is_left_out() {
    let text = "struct E {}; struct F { E a[60000]; }; struct G { F a[60000]; float x; };
        float4 main(float c : C) : SV_Target { G huge; huge.x = c * 3; return huge.x; }";
    let code = compile(text, "ps_5_0", Flags::DEBUG | Flags::SKIP_OPTIMIZATION);
    assert!(!listing(&code, SourceLines::Numbers).contains("<- huge"));
}

#[test]
fn a_name_follows_the_source_or_the_binary() {
    let commented = format!("{SHADER} // More.");
    let name = |text, flag| {
        container::debug_name(&compile(text, "ps_5_0", Flags::DEBUG | flag)).unwrap().to_vec()
    };
    let (by_source, by_binary) = (Flags::DEBUG_NAME_FOR_SOURCE, Flags::DEBUG_NAME_FOR_BINARY);
    assert_ne!(name(SHADER, by_source), name(&commented, by_source));
    assert_eq!(name(SHADER, by_binary), name(&commented, by_binary));
    assert_ne!(name(SHADER, by_binary), name(&SHADER.replace("= 9", "= 8"), by_binary));
    assert!(container::debug_name(&compile(SHADER, "ps_5_0", Flags::DEBUG)).is_err());
}

#[test]
fn listings_show_lines_and_variables() {
    let has = |listing: String, wanted: &[&str]| {
        wanted.iter().for_each(|it| assert!(listing.contains(it), "{it} is not in {listing}"));
    };
    let modern = compile(SHADER, "ps_5_0", Flags::DEBUG | Flags::SKIP_OPTIMIZATION);
    let quoted = "#line 2 \"Square.hlsli\"\n// float result = value * value;\n";
    has(listing(&modern, SourceLines::Text), &[quoted, "v0.w <- colour.w"]);
    let legacy = compile(SHADER, "ps_3_0", Flags::DEBUG);
    has(
        listing(&legacy, SourceLines::Numbers),
        &["#line 17\n", "// colour<0,1,2,3>", "// ::main<", "// ::gain<0>"],
    );
    for code in [modern, legacy] {
        ferrofx::assemble(Source::new("a.asm", &listing(&code, SourceLines::Text)), Flags::empty())
            .unwrap();
    }
    for (profile, state) in [
        ("fx_2_0", "technique T { pass { PixelShader = compile ps_3_0 main(); } }"),
        ("fx_5_0", "technique11 T { pass { SetPixelShader(CompileShader(ps_5_0, main())); } }"),
    ] {
        let effect = compile(&format!("{SHADER}\n{state}"), profile, Flags::DEBUG);
        has(listing(&effect, SourceLines::Numbers), &["#line 17"]);
    }
}

#[test]
fn damaged_debug_information_is_an_error_with_an_offset() {
    let modern = compile(SHADER, "ps_5_0", Flags::DEBUG);
    let mut pdb = container::pdb(&modern).unwrap().to_vec();
    let lines = pdb.windows(4).position(|it| it == [0xf2, 0, 0, 0]).unwrap();
    // The file of the first block of lines.
    pdb[lines + 20] = 1;
    let error = Annotations::read(Reader::new(&pdb, 1000)).unwrap_err();
    assert_eq!(error.place, ferrofx_base::DiagnosticPlace::Offset(1000 + lines + 20));
    let chunks = container::chunks(&modern).unwrap().into_iter();
    let damaged = chunks.map(|it| container::Chunk {
        data: if it.tag == Tag::SPDB { &pdb } else { it.data },
        ..it
    });
    let listing = listing(&container::from_chunks(damaged), SourceLines::Numbers);
    assert!(listing.contains("damaged at offset") && listing.contains("\nret"), "{listing}");

    let legacy = Program::decode(&compile(SHADER, "ps_3_0", Flags::DEBUG)).unwrap();
    let comment = legacy.comment(DebugComment::TAG).unwrap();
    assert_eq!(DebugComment::read(comment).unwrap().lines.len(), legacy.instructions.len());
    assert!(DebugComment::read(&comment[..comment.len() / 2]).is_err());
}
