//! Each row of `tests/pixel1.tsv` is the body of a pixel shader, with what becomes of it in some of the `ps_1_x`
//! profiles: the code of its error, or the arithmetic slots that it may take and words that its listing must have.
//! Whatever compiles must give the colour of its `ps_2_0` build, saturated, for inputs from 0 to 1.

use std::hash::{BuildHasher, Hash};

use ferrofx::{BytecodeOptions, CompileFlags, Options, Source, TextureType};
use ferrofx_d3d::sm1::constant_table::{Base, Constant, RegisterSet};
use ferrofx_d3d::sm1::{ConstantTable, Program};
use ferrofx_ir::Builtin;
use ferrofx_ir::interpret::{self, BoundRegister, Outcome, Request, Word, World};
use rustc_hash::FxBuildHasher;

use crate::{compile, folder};

const WORLDS: u32 = 6;

fn shader(profile: &str, body: &str) -> String {
    format!(
        "// {profile}
        sampler a, b, c, d; sampler third : register(s2); sampler pair[2]; sampler1D ramp;
        float4 k, l, m; float s; bool on;
        float4 main(float4 v : COLOR0, float4 w : COLOR1, float4 t0 : TEXCOORD0, float4 t1 : TEXCOORD1,
            float4 t2 : TEXCOORD2, float4 t3 : TEXCOORD3, float4 t4 : TEXCOORD4) : COLOR {{ {body} }}"
    )
}

/// Uniforms and textures follow from their names, whichever registers a build has them in.
struct Named<'a> {
    seed: u32,
    table: &'a ConstantTable,
}

impl Named<'_> {
    fn number(&self, key: impl Hash) -> f32 {
        let wave = f64::from(FxBuildHasher.hash_one((key, self.seed)) as u32).sin() * 1e4;
        (wave - wave.floor()) as f32
    }

    fn at(&self, set: RegisterSet, register: u32) -> Option<(&Constant, u32)> {
        self.table.constants.iter().filter(|it| it.set == set).find_map(|it| {
            Some((it, register.checked_sub(it.register.into()).filter(|&at| at < it.count.into())?))
        })
    }
}

impl World for Named<'_> {
    fn initial(&self, word: &Word, _: bool) -> u32 {
        let Word::Memory { index, .. } = *word else { return self.number(word).to_bits() };
        let Some((uniform, row)) = self.at(RegisterSet::Float, index / 4) else { return 0 };
        let number = self.number((&*uniform.name, row, index % 4));
        let is_bool = self.table.types[uniform.ty].base == Base::Bool;
        (if is_bool { number.round() } else { 1.5 * number - 0.5 }).to_bits()
    }

    fn builtin(&self, _: u32, _: Builtin) -> [u32; 4] {
        [0; 4]
    }

    fn answer(&self, request: &Request) -> [u32; 4] {
        let BoundRegister(_, _, register) = request.bindings[0];
        let (sampler, element) =
            self.at(RegisterSet::Sampler, register).expect("the table has each sampler");
        let (coordinates, scale) = match self.table.types[sampler.ty].base {
            Base::Sampler1D => (&request.floats[..1], 1.0),
            Base::SamplerCube => {
                (&request.floats[..], request.floats.iter().map(|it| it * it).sum::<f32>().sqrt())
            }
            _ => (&request.floats[..], 1.0),
        };
        [0, 1, 2, 3].map(|lane| {
            let weight =
                |axis: usize| 1.0 + 4.0 * self.number((&*sampler.name, element, lane, axis));
            let angles =
                coordinates.iter().enumerate().map(|(axis, it)| (it / scale).atan() * weight(axis));
            (0.5 + 0.5 * (angles.sum::<f32>() + weight(3)).sin()).to_bits()
        })
    }
}

fn outcomes(code: &[u8]) -> Vec<Outcome> {
    let program = Program::decode(code).unwrap();
    let table = ConstantTable::read(program.comment(ConstantTable::TAG).unwrap()).unwrap();
    let mut options = BytecodeOptions::default();
    for sampler in table.constants.iter().filter(|it| it.set == RegisterSet::Sampler) {
        options.samplers[usize::from(sampler.register)].texture = match table.types[sampler.ty].base
        {
            Base::SamplerCube => TextureType::Cube,
            Base::Sampler3D => TextureType::Volume,
            _ => TextureType::Flat,
        };
    }
    let shader =
        ferrofx::unstable::into_ir(ferrofx::Shader::from_bytecode_with(code, &options).unwrap());
    (0..WORLDS)
        .map(|seed| interpret::run(&shader, &Named { seed, table: &table }, 4, 10_000).unwrap())
        .collect()
}

fn agree(found: &Outcome, expected: &Outcome) -> bool {
    found.written.keys().eq(expected.written.keys())
        && found.written.values().zip(expected.written.values()).all(|(&found, &expected)| {
            (f32::from_bits(found) - f32::from_bits(expected).clamp(0.0, 1.0)).abs() < 1e-4
        })
}

fn check(
    profile: &str,
    expected: &str,
    body: &str,
    reference: &mut Option<Vec<Outcome>>,
) -> Result<(), String> {
    let output = match compile(&shader(profile, body)) {
        Ok(output) => output,
        Err(error) => {
            let is_expected = error.messages.iter().any(|it| {
                it.location.is_some() && it.code.is_some_and(|code| format!("X{code}") == expected)
            });
            return if is_expected { Ok(()) } else { Err(error.to_string()) };
        }
    };
    let program = Program::decode(&output.value).unwrap();
    let warnings = output.messages.iter().filter(|it| it.code == Some(4707)).map(|_| "X4707\n");
    let text = String::from_iter(warnings) + &program.to_string();
    let mut words = expected.split(' ');
    let slots = program
        .instructions
        .iter()
        .filter(|it| !it.coissue && !it.opcode.mnemonic().starts_with("tex"));
    let slots: u32 = slots.map(|it| it.opcode.slots(program.model)).sum();
    let is_short =
        words.next().and_then(|it| it.parse().ok()).is_some_and(|most: u32| slots <= most);
    if !is_short
        || !words.all(|word| text.contains(word))
        || text.contains("X4707") != expected.contains("X4707")
    {
        return Err(text);
    }
    let reference =
        reference.get_or_insert_with(|| outcomes(&compile(&shader("ps_2_0", body)).unwrap().value));
    match outcomes(&output.value)
        .iter()
        .zip(reference)
        .all(|(found, expected)| agree(found, expected))
    {
        true => Ok(()),
        false => Err(format!("another colour than in ps_2_0:\n{text}")),
    }
}

#[test]
fn a_shader_is_short_and_has_the_colour_of_ps_2_0() {
    let (rows, mut wrong) = (std::fs::read_to_string(folder("pixel1.tsv")).unwrap(), Vec::new());
    for row in rows.lines().filter(|row| !row.starts_with('#')) {
        let ((outcomes, body), mut reference) = (row.split_once('\t').unwrap(), None);
        for (minor, expected) in outcomes.split("; ").map(|it| it.split_once(": ").unwrap()) {
            let verdict = check(&format!("ps_1_{minor}"), expected, body, &mut reference);
            wrong.extend(
                verdict.err().map(|why| format!("ps_1_{minor}, not {expected}: {body}\n{why}")),
            );
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn fxc_needs_a_flag_and_the_api_does_not() {
    let version = |options: Result<Options, _>, flags| {
        let text = shader("", "return v;");
        let result = ferrofx::compile(Source::new("test", &text), &options.unwrap().flags(flags));
        result.map(|it| [it.value[1], it.value[0]]).map_err(|error| error.messages[0].code)
    };
    let (none, compatible) = (CompileFlags::empty(), CompileFlags::ENABLE_BACKWARDS_COMPATIBILITY);
    assert_eq!(version(Options::for_fxc("ps_1_3"), none), Err(Some(3539)));
    assert_eq!(version(Options::for_fxc("ps_1_3"), compatible), Ok([2, 0]));
    assert_eq!(version(Options::for_fxc("ps_1_3"), compatible | CompileFlags::PIXEL_1), Ok([1, 3]));
    assert_eq!(version(Options::new("ps_1_3"), none), Ok([1, 3]));
    assert_eq!(version(Options::new("ps_1_3"), compatible), Ok([2, 0]));
}

#[test]
fn a_sampler_is_listed_at_each_stage_that_reads_it() {
    let code = compile(&shader("ps_1_1", "return tex2D(b, t0) * tex2D(a, t1) * tex2D(b, t3);"))
        .unwrap()
        .value;
    let program = Program::decode(&code).unwrap();
    let table = ConstantTable::read(program.comment(ConstantTable::TAG).unwrap()).unwrap();
    let listed = Vec::from_iter(table.constants.iter().map(|it| (&*it.name, it.register)));
    assert_eq!(listed, [("a", 1), ("b", 0), ("b", 3)]);
}
