//! Holds the tables to the compiler's: the same names, and signatures that its checker accepts.

use std::collections::BTreeSet;

use ferrofx_base::{CompileFlags, Diagnostics, SourceMap, Stage, Target};
use ferrofx_ir::types::{Type, TypeId};
use ferrofx_sema::hir::{Intrinsic, METHODS, MODEL_6_METHODS, Receiver, Unit};
use ferrofx_syntax::Language;
use ferrofx_syntax::preprocess::Input;

use super::*;

type Names = BTreeSet<String>;

fn names<'a>(names: impl IntoIterator<Item = &'a str>) -> Names {
    names.into_iter().map(str::to_lowercase).collect()
}

fn assert_same(ours: &Names, theirs: &Names) {
    let (extra, missing) = (ours - theirs, theirs - ours);
    assert!(extra.is_empty() && missing.is_empty(), "extra: {extra:?}, missing: {missing:?}");
}

/// The quoted words after each `opening` in a source file.
/// Some names are only in private tables, or in `match` arms.
fn literals(file: &str, opening: &str) -> Names {
    let path = format!("{}/../{file}", env!("CARGO_MANIFEST_DIR"));
    let text = std::fs::read_to_string(path).unwrap();
    let words = text.match_indices(opening).filter_map(|(at, _)| text[at..].split('"').nth(1));
    let is_letter = |letter: char| letter.is_ascii_alphanumeric() || "_:".contains(letter);
    names(words.filter(|word| !word.is_empty() && word.chars().all(is_letter)))
}

/// Fails at any message of the checker's.
fn check(text: &str) -> Unit {
    let (profile, flags) = (Profile::new(Stage::Pixel, 6, 8), CompileFlags::ENABLE_16BIT_TYPES);
    let language = Language { dialect: Dialect::Hlsl2021, profile, flags, is_for_spirv: true };
    check_as(text, language)
}

fn check_as(text: &str, language: Language) -> Unit {
    let (mut sources, mut diagnostics) = (SourceMap::default(), Diagnostics::default());
    let input = Input { text: text.as_bytes(), language, ..Input::default() };
    let ast = ferrofx_syntax::parse(&mut sources, input, &mut diagnostics);
    let unit =
        ferrofx_sema::check(ast, &sources, language.profile, language.flags, &mut diagnostics);
    for function in unit.functions_named(b"test") {
        unit.report_reached(function, &mut diagnostics);
    }
    let messages: Vec<_> = diagnostics.into_vec().iter().map(|it| it.message.clone()).collect();
    assert!(messages.is_empty(), "{messages:?} in\n{text}");
    unit
}

/// Calls `callee` with each number of arguments that the label allows, and checks the type of the result.
fn check_calls(label: &str, callee: &str, mut globals: String) {
    let signature = Signature::new(label.replace(", ...", ""));
    let mut arguments = Vec::new();
    for place in &signature.parameters {
        let mut words = signature.label[place.clone()].trim_matches(['[', ']']).rsplit(' ');
        let (_, ty, direction) = (words.next(), words.next().unwrap(), words.next());
        let name = format!("a{}", arguments.len());
        let storage = if direction.is_some() { "groupshared" } else { "" };
        let is_local = ty.starts_with("vk::");
        globals += &format!("{} {ty} {name};\n", if is_local { "static" } else { storage });
        arguments.push(if ty == "string" { "\"\"".into() } else { name });
    }
    let result = label.split(' ').next().unwrap();
    let statement = |count| match (result, format!("{callee}({})", arguments[..count].join(", "))) {
        ("void", call) => format!("{call};"),
        (_, call) => format!("{{ {result} wanted; same(wanted, {call}); }}"),
    };
    let body: String = (signature.required..=arguments.len()).map(statement).collect();
    let types =
        "struct Payload { float x; }; struct Attributes { float x; }; struct Derived : Payload {};";
    let text =
        format!("{types} template<typename A> void same(out A a, A b) {{ a = b; }}\n{globals}");
    let text = format!("{text}void test() {{ RayQuery<0> query; {body} }}");
    match label.contains("(sampler") || callee == "noise" {
        // Only FXC's dialect has these, and it has no templates.
        true => check_as(
            &format!("{globals} float4 test() {{ return {callee}({}); }}", arguments.join(", ")),
            Language { profile: Profile::new(Stage::Pixel, 3, 0), ..Language::default() },
        ),
        false => check(&text),
    };
}

/// Puts types in place of the letters that stand for them.
fn instantiate(name: &str, text: &str) -> String {
    let row = INTRINSICS.iter().chain(MODEL_6_INTRINSICS).find(|row| row.name == name);
    let scalar = match row.map_or(Class::Any, |row| row.class) {
        Class::Double => "double",
        Class::Short => "uint16_t",
        Class::Integer | Class::Unsigned | Class::Word => "uint",
        _ => "float",
    };
    let word = |word: &str| match word {
        "T" if name.ends_with("pointer_cast") => "Payload".into(),
        "U" => "Derived".into(),
        "T" => format!("{scalar}3"),
        "S" => scalar.into(),
        _ if word.starts_with(['f', 'i', 'u', 'b', 'd']) && word.ends_with(['N', 'R', 'C']) => {
            word.replace('N', "3").replace('R', "2").replace('C', "4")
        }
        _ => word.into(),
    };
    let is_mark = |letter: char| " ()<>[".contains(letter);
    let pieces = text.split_inclusive(is_mark).map(|piece| {
        let bare = piece.trim_end_matches(is_mark);
        word(bare) + &piece[bare.len()..]
    });
    pieces.collect()
}

#[test]
fn the_intrinsics_are_the_checkers() {
    let mut theirs = names(INTRINSICS.iter().chain(MODEL_6_INTRINSICS).map(|row| row.name));
    theirs.extend(literals("sema/src/check/newer/call.rs", "(b\""));
    assert_same(&names(intrinsics().iter().map(|it| it.name)), &theirs);
    assert_eq!(intrinsics().len(), theirs.len());

    for row in INTRINSICS.iter().chain(MODEL_6_INTRINSICS) {
        let entry = intrinsic(row.name).unwrap();
        let mut forms = entry.signatures.iter();
        let form = forms.find(|it| it.takes(row.parameters.len())).expect(row.name);
        for (place, parameter) in form.parameters.iter().zip(row.parameters) {
            let is_output = form.label[place.clone()].trim_start_matches('[').starts_with("out ");
            assert_eq!(is_output, parameter.is_output, "{}", form.label);
        }
        if let Intrinsic::Model6(which) = row.intrinsic {
            let first = Target::all().iter().find(|it| it.features.contains(which.needs()));
            assert!(entry.since >= first.unwrap().profile.version, "{}", row.name);
        }
    }
}

#[test]
fn each_signature_of_an_intrinsic_compiles() {
    for entry in intrinsics() {
        for signature in &entry.signatures {
            let label = instantiate(entry.name, &signature.label);
            let callee = label.split('(').next().unwrap().rsplit(' ').next().unwrap();
            check_calls(&label, callee, String::new());
        }
    }
}

#[test]
fn the_methods_are_the_checkers_and_each_signature_compiles() {
    let shapes = ["Buffer", "Texture1D", "Texture1DArray", "Texture2D", "Texture2DArray"];
    let more = ["Texture2DMS", "Texture2DMSArray", "Texture3D", "StructuredBuffer"];
    let writable = shapes
        .iter()
        .chain(&more)
        .flat_map(|it| [format!("{it}<float2>"), format!("RW{it}<float2>")]);
    let others = "TextureCube TextureCubeArray Texture2D<uint> ByteAddressBuffer RWByteAddressBuffer \
        AppendStructuredBuffer<int> ConsumeStructuredBuffer<int> FeedbackTexture2D<0> \
        FeedbackTexture2DArray<0> SubpassInput SubpassInputMS vk::BufferPointer<float>";
    let mut seen = Names::new();
    for object in writable.chain(others.split(' ').map(String::from)) {
        let declaration = format!("{object} object;\n");
        let unit = check(&declaration);
        let ty = unit.globals.iter().next().unwrap().declaration.ty;
        let found = methods(&unit.types, ty, &spell);
        for signature in
            found.iter().flat_map(|it| it.signatures.iter().map(|form| (it.name, form)))
        {
            check_calls(
                &signature.1.label,
                &format!("object.{}", signature.0),
                declaration.clone(),
            );
        }
        if let Some(receiver) = Receiver::of(unit.types.get(ty)) {
            let rows = METHODS.iter().chain(MODEL_6_METHODS);
            let rows =
                rows.filter(|row| row.objects.contains(receiver.kind) && row.name != "GatherRaw");
            let count: usize = rows.map(|row| if row.name.ends_with('*') { 4 } else { 1 }).sum();
            let forms =
                found.iter().filter(|it| it.name != "GatherRaw").flat_map(|it| &it.signatures);
            assert_eq!(forms.count(), count, "{object}");
        }
        assert!(!found.is_empty(), "{object}");
        seen.extend(names(found.iter().map(|it| it.name)));
    }
    let unit = check("void test(inout PointStream<float> stream) {}");
    let stream = unit.parameters(unit.functions_named(b"test").next().unwrap())[0].ty;
    let found = methods(&unit.types, stream, &spell);
    let labels: Vec<_> = found.iter().map(|it| &*it.signatures[0].label).collect();
    assert_eq!(labels, ["void Append(float value)", "void RestartStrip()"]);
    seen.extend(names(found.iter().map(|it| it.name)));

    let mut theirs = names(METHODS.iter().chain(MODEL_6_METHODS).map(|row| row.name));
    theirs.retain(|name| !name.ends_with('*'));
    theirs.extend(literals("sema/src/check/model6/mod.rs", " b\""));
    assert_eq!(&theirs - &seen, Names::new());
}

fn spell(ty: TypeId) -> String {
    match ty.numeric() {
        Some(Type::Scalar(scalar)) => scalar.name().into(),
        Some(Type::Vector(scalar, lanes)) => format!("{}{lanes}", scalar.name()),
        _ => "void".into(),
    }
}

#[test]
fn a_ray_querys_methods_are_the_checkers() {
    let mut types = ferrofx_ir::types::TypeTable::default();
    let query = types.intern(Type::RayQuery { flags: 0 });
    let found = methods(&types, query, &spell);
    for entry in &found {
        check_calls(&entry.signatures[0].label, &format!("query.{}", entry.name), String::new());
    }
    let ours = names(found.iter().map(|it| it.name));
    let mut theirs = literals("sema/src/check/model6/ray.rs", "b\"");
    theirs.retain(|name| !["4x3", "candidate", "committed"].contains(&name.as_str()));
    for name in theirs {
        let of_both_hits = ["candidate", "committed"].map(|hit| format!("{hit}{name}"));
        assert!(ours.contains(&name) || of_both_hits.iter().all(|it| ours.contains(it)), "{name}");
    }
}

#[test]
fn the_semantics_are_the_compilers() {
    let mut theirs = literals("lower/src/interface/semantic.rs", "\n    \"");
    let vulkan_builtins = literals("sema/src/check/vulkan.rs", "\n    (\"");
    theirs.retain(|name| !vulkan_builtins.contains(name));
    theirs.extend(literals("bind/src/sm1/varyings.rs", "\n    (\""));
    theirs.extend(literals("d3d/src/sm1/program.rs", "(Usage::"));
    assert_same(&names(semantics().iter().map(|it| it.name)), &theirs);
    assert_eq!(semantic("texcoord12").unwrap().name, "TEXCOORD");
    assert_eq!(semantic("SV_TARGET1").unwrap().name, "SV_Target");
}

#[test]
fn the_attributes_are_the_checkers() {
    let mut theirs = literals("sema/src/check/attribute.rs", "b\"");
    let tests = literals("sema/src/check/vulkan.rs", "\n    (\"");
    let vulkan = literals("sema/src/check/vulkan.rs", "b\"");
    let vulkan = vulkan.iter().chain(tests.iter().filter(|it| it.contains('_')));
    theirs.extend(vulkan.map(|name| format!("vk::{name}")));
    theirs.retain(|name| !name.ends_with([':', '_']));
    assert_same(&names(attributes().iter().map(|it| it.name)), &theirs);
    assert_eq!(attribute("NUMTHREADS").unwrap().signatures[0].required, 3);
}

#[test]
fn the_constants_are_the_checkers() {
    let mut theirs = literals("sema/src/check/model6/ray.rs", "\n    (\"");
    theirs.extend(literals("sema/src/check/model6/mod.rs", "\n    (\""));
    // DXC's misspellings are not worth offering.
    theirs.retain(|name| !name.ends_with("definitons") && !name.starts_with("state_object_flags"));
    theirs.extend(names(["ResourceDescriptorHeap", "SamplerDescriptorHeap"]));
    assert_same(&names(constants().iter().map(|it| it.name)), &theirs);
    let numbers = constants().iter().filter(|it| it.signatures[0].label.starts_with("uint"));
    let sum: String = numbers.map(|it| format!(" + {}", it.name)).collect();
    check(&format!("uint test() {{ return 0{sum}; }}"));
}

#[test]
fn an_entry_says_where_it_is_known_and_what_it_needs() {
    let (model_5, wave) = (Profile::new(Stage::Pixel, 5, 0), intrinsic("WaveMatch").unwrap());
    assert!(!wave.is_known(model_5, Dialect::Fxc) && wave.is_known(model_5, Dialect::Hlsl2021));
    assert!(wave.notes().ends_with("Needs shader model 6.5."));
    assert!(!intrinsic("select").unwrap().is_known(model_5, Dialect::Fxc));
    assert_eq!(
        intrinsic("dot").unwrap().markdown(),
        "```hlsl\nS dot(T a, T b)\n```\n\nThe dot product: the sum of the products of the components.\n\n\
         `T` is a scalar or vector of integers or floats, and `S` is their type."
    );
}
