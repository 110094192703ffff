//! Each row of `tests/effects/preshaders.tsv` is code on uniforms, with the arithmetic slots that FXC
//! needs for it once its preshader has taken what it can. Filled up to `ps_2_0`'s 64, the shader must
//! fit, and give the colour that it gives as `ps_3_0` without a preshader.

use std::collections::HashMap;

use ferrofx_d3d::bytes::Reader;
use ferrofx_d3d::effect::expression::{Component, Expression, Literals, Operand, Operation, Table};
use ferrofx_d3d::effect::fx2;
use ferrofx_d3d::sm1::constant_table::RegisterSet;
use ferrofx_d3d::sm1::{ConstantTable, Program};
use ferrofx_ir::Builtin;
use ferrofx_ir::interpret::{self, BoundRegister, Request, Word, World};

use crate::{compile, folder};

/// Past these, D3DX starts again at the first.
const TEMPORARY_COMPONENTS: u32 = 4 * 64;

/// A texture shader's `POSITION` and `PSIZE`.
const VARYINGS: [f64; 8] = [0.625, 0.25, 0.0, 0.0, 0.125, 0.5, 0.0, 0.0];

const UNIFORMS: [&str; 2] = [
    "float a = 0.75, b = 1.5, c = -0.375; bool on = true; int n = 1;",
    "float a = -0.5, b = 0.125, c = 2.5; bool on = false; int n = 2;",
];

fn effect(profile: &str, flags: u32, uniforms: &str, filler: u32, code: &str) -> String {
    let numbers = |count: u32| {
        let numbers = (0..count).map(|at| format!("{}", (at * 7 % 11) as f32 / 4.0 - 1.0));
        numbers.collect::<Vec<_>>().join(", ")
    };
    format!(
        "// fx_2_0 {flags:x}
        {uniforms}
        float4 u = {{ 0.5, 2, -1.25, 3 }}, v = {{ 1.75, -0.5, 4, 0.25 }}, list[6] = {{ {} }};
        float4x4 m = {{ {} }}, matrices[5] = {{ {} }};
        static const float steps[5] = {{ 3, 1, 4, 1, 5 }};
        float4 shade(float4 x : TEXCOORD0, float4 y : TEXCOORD1, float4 z : TEXCOORD2) : COLOR {{
            for (int k = 0; k < {filler}; k++) x = saturate(x * z + y);
            {code}
            return x;
        }}
        technique {{ pass {{ PixelShader = compile {profile} shade(); }} }}",
        numbers(24),
        numbers(16),
        numbers(80)
    )
}

fn only_shader(source: &str) -> Vec<u8> {
    let bytes = compile(source).unwrap_or_else(|error| panic!("{source}\n{error}")).value;
    let mut effect = fx2::Effect::read(&bytes).unwrap();
    match effect.techniques.remove(0).passes.remove(0).states.remove(0).source {
        Some(fx2::Source::Shader(code)) => code,
        other => panic!("{other:?} is no shader"),
    }
}

fn table(program: &Program) -> ConstantTable {
    ConstantTable::read(program.comment(ConstantTable::TAG).unwrap()).unwrap()
}

fn preshader(program: &Program) -> Option<Expression> {
    Some(Expression::read(Reader::new(program.comment(Expression::PRESHADER)?, 0)).unwrap())
}

/// The words of each register set, by the slot that lifted code reads them from.
#[derive(Default)]
struct Registers(HashMap<(u32, u32), u32>);

impl Registers {
    fn with_defaults(table: &ConstantTable) -> Registers {
        let mut registers = Registers::default();
        for constant in &table.constants {
            let (slot, step, words) = match constant.set {
                RegisterSet::Float => (0, 1, 4),
                RegisterSet::Integer => (1, 1, 4),
                _ => (2, 4, 1),
            };
            let places = (4 * u32::from(constant.register)..).step_by(step).map(|at| (slot, at));
            let values = &constant.default.as_ref().unwrap()[..words * usize::from(constant.count)];
            registers.0.extend(places.zip(values.iter().copied()));
        }
        registers
    }

    /// Does what D3DX does before it sets the shader.
    fn run(&mut self, preshader: &Expression) {
        let Literals::Doubles(literals) = &preshader.literals else { panic!("no doubles") };
        let inputs = Registers::with_defaults(&preshader.inputs);
        let mut temporaries = HashMap::new();
        for instruction in &preshader.instructions {
            let at = |Component { table, offset }| match table {
                Table::Literal => literals[offset as usize],
                Table::Input => f32::from_bits(inputs.0[&(0, offset)]).into(),
                Table::Varying => VARYINGS[offset as usize],
                _ => temporaries[&(offset % TEMPORARY_COMPONENTS)],
            };
            let sources = |lane: u32| {
                let read = |(number, &Operand { slot, index }): (usize, &Operand)| {
                    let lane = if number == 0 && instruction.first_is_scalar { 0 } else { lane };
                    let rows = index.map_or(0, |index| at(index) as u32);
                    at(Component { offset: slot.offset + 4 * rows + lane, ..slot })
                };
                Vec::from_iter(instruction.sources.iter().enumerate().map(read))
            };
            let lanes = (0..instruction.lanes.into()).map(sources);
            let results: Vec<f64> = match instruction.operation {
                Operation::Dot => vec![lanes.map(|pair| pair[0] * pair[1]).sum()],
                operation => lanes.map(|sources| compute(operation, &sources)).collect(),
            };
            let Component { table, offset } = instruction.destination.slot;
            for (offset, result) in (offset..).zip(results) {
                match table {
                    Table::Output => _ = self.0.insert((0, offset), (result as f32).to_bits()),
                    _ => _ = temporaries.insert(offset % TEMPORARY_COMPONENTS, result),
                }
            }
        }
    }
}

fn compute(operation: Operation, sources: &[f64]) -> f64 {
    match (operation, sources) {
        (Operation::Mov, &[a]) => a,
        (Operation::Neg, &[a]) => -a,
        (Operation::Rcp, &[a]) => a.recip(),
        (Operation::Rsq, &[a]) => a.abs().sqrt().recip(),
        (Operation::Frc, &[a]) => a - a.floor(),
        (Operation::Exp, &[a]) => a.exp2(),
        (Operation::Log, &[a]) => a.abs().log2(),
        (Operation::Sin, &[a]) => a.sin(),
        (Operation::Cos, &[a]) => a.cos(),
        (Operation::Add, &[a, b]) => a + b,
        (Operation::Mul, &[a, b]) => a * b,
        (Operation::Min, &[a, b]) => a.min(b),
        (Operation::Max, &[a, b]) => a.max(b),
        (Operation::Lt, &[a, b]) => (a < b).into(),
        (Operation::Ge, &[a, b]) => (a >= b).into(),
        (Operation::Cmp, &[test, a, b]) => [b, a][usize::from(test >= 0.0)],
        _ => panic!("{operation:?} of {sources:?}"),
    }
}

impl World for Registers {
    fn initial(&self, word: &Word, _: bool) -> u32 {
        match *word {
            Word::Memory { binding: BoundRegister(_, _, slot), index } => {
                self.0.get(&(slot, index)).copied().unwrap_or(0)
            }
            Word::Port { semantic: (_, index), lane, .. } => {
                (0.11 + 0.07 * index as f32 + 0.13 * f32::from(lane)).to_bits()
            }
            _ => 0,
        }
    }

    fn builtin(&self, _: u32, _: Builtin) -> [u32; 4] {
        [0; 4]
    }

    fn answer(&self, _: &Request) -> [u32; 4] {
        unreachable!("no row reads a texture")
    }
}

fn colour(code: &[u8]) -> Vec<f32> {
    let program = Program::decode(code).unwrap();
    let mut registers = Registers::with_defaults(&table(&program));
    preshader(&program).inspect(|preshader| registers.run(preshader));
    let shader = ferrofx::unstable::into_ir(ferrofx::Shader::from_bytecode(code).unwrap());
    let written = interpret::run(&shader, &registers, 1, 100_000).unwrap().written;
    written.into_values().map(f32::from_bits).collect()
}

#[test]
fn a_shader_fits_where_fxcs_does_and_keeps_its_colour() {
    let rows = std::fs::read_to_string(folder("effects").join("preshaders.tsv")).unwrap();
    for (slots, code) in rows.lines().skip(1).map(|row| row.split_once('\t').unwrap()) {
        let filler = 64 - slots.parse::<u32>().unwrap();
        for uniforms in UNIFORMS {
            let found = colour(&only_shader(&effect("ps_2_0", 0, uniforms, filler, code)));
            let expected = colour(&only_shader(&effect("ps_3_0", 0x100, uniforms, filler, code)));
            let is_close = |(a, b): (&f32, &f32)| (a - b).abs() <= 1e-3 * b.abs().max(1.0);
            assert_eq!(found.len(), 4, "{code}");
            assert!(found.iter().zip(&expected).all(is_close), "{code}: {found:?}, {expected:?}");
        }
    }
}

#[test]
fn a_long_preshader_fits_its_comment() {
    let code = "float4 sum = 0; for (int i = 0; i < 100; i++) sum += sin(u * i) * exp(v / (i + 1)); x *= sum;";
    let program =
        Program::decode(&only_shader(&effect("ps_2_0", 0, UNIFORMS[0], 0, code))).unwrap();
    let mut registers = Registers::default();
    registers.run(&preshader(&program).unwrap());
    let sum: f32 = (0..100).map(|i| (0.5 * i as f32).sin() * (1.75 / (i + 1) as f32).exp()).sum();
    assert!((f32::from_bits(registers.0[&(0, 0)]) - sum).abs() < 1e-3);
}

#[test]
fn a_preshader_with_too_many_live_values_is_refused() {
    let code = "float4 kept[70], sum = u;
        for (int i = 0; i < 70; i++) kept[i] = sum = frac(sum * v);
        for (int j = 0; j < 70; j++) sum = sum * u + kept[j];
        x *= sum;";
    let error = compile(&effect("ps_2_0", 0, UNIFORMS[0], 0, code)).unwrap_err();
    assert!(error.to_string().contains("over 64 temporary registers"), "{error}");
}

#[test]
fn noise_is_left_to_the_runtime() {
    let source = |flags| effect("ps_2_0", flags, UNIFORMS[0], 0, "x *= noise(u.zyx);");
    let program = Program::decode(&only_shader(&source(0))).unwrap();
    let lines = ["mov r0.x, u.z", "mov r0.y, u.y", "mov r0.z, u.x", "noise expr.x, r0.xyz"];
    assert_eq!(preshader(&program).unwrap().lines(), lines);
    for source in [source(0x100), effect("ps_2_0", 0, UNIFORMS[0], 0, "x *= noise(y) * (a + b);")] {
        assert_eq!(compile(&source).unwrap_err().messages[0].code, Some(4532));
    }
}

#[test]
fn a_texture_shader_computes_a_texel() {
    let source = "// tx_1_0
        float steps[4] = { 3, 1, 4, 2 };
        float4 main(float2 size : PSIZE, float2 p : POSITION) : COLOR {
            float sum = 0;
            for (int i = 1; i <= 3; i++) sum += p.y * i;
            if (p.x > 0.5) size = size.yx;
            return float4(p / size, steps[p.x * 4], sum);
        }";
    let bytes = compile(source).unwrap().value;
    assert!(ferrofx::reflect(&bytes).unwrap_err().to_string().contains("texture shader"));
    let shader = Expression::read(Reader::new(&bytes, 0)).unwrap();
    let mut texel = Registers::default();
    texel.run(&shader);
    assert_eq!([0, 1, 2, 3].map(|at| f32::from_bits(texel.0[&(0, at)])), [1.25, 2.0, 4.0, 1.5]);
}

#[test]
fn a_preshader_serves_ps_1_1_within_the_range_of_its_constants() {
    let source = |profile, value| {
        format!(
            "// fx_2_0
            float3 light = {{ 3, 4, 12 }}; float time = 0.5;
            float4 shade(float4 v : COLOR) : COLOR {{ return {value}; }}
            technique {{ pass {{ PixelShader = compile {profile} shade(); }} }}"
        )
    };
    let lit = "dot(v.rgb, normalize(light)) * sin(time) + v * cos(time)";
    let [found, expected] = ["ps_1_1", "ps_2_0"].map(|it| colour(&only_shader(&source(it, lit))));
    assert!(
        found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-3),
        "{found:?}, {expected:?}"
    );
    let error = compile(&source("ps_1_1", "v * (sin(time) * 3)")).unwrap_err();
    assert_eq!(error.messages[0].code, Some(4532));
}

/// D3DX refuses an effect if a constant's registers are longer than the table from its default on.
#[test]
fn every_number_in_a_constant_table_has_a_default() {
    let uniforms = "float a, b, c; bool on; int n; float4 palette[12];";
    let code = "[branch] if (on) x *= palette[11]; [loop] for (int i = 0; i < n; i++) x *= x;";
    let shader = only_shader(&effect("ps_3_0", 0, uniforms, 0, code));
    let constants = table(&Program::decode(&shader).unwrap()).constants;
    let defaults =
        Vec::from_iter(constants.iter().map(|it| (&*it.name, it.default.clone().unwrap())));
    assert_eq!(defaults, [("n", vec![0, 0, 1, 0]), ("on", vec![0]), ("palette", vec![0; 48])]);

    let shader = only_shader(&effect("ps_2_0", 0, uniforms, 58, "x *= palette[n];"));
    let inputs = preshader(&Program::decode(&shader).unwrap()).unwrap().inputs.constants;
    assert_eq!(Vec::from_iter(inputs.iter().map(|it| it.default.as_ref().unwrap().len())), [4, 48]);
}
